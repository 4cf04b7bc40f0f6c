import pytest
from exports import ANDROID, IOS, NAMED, SAID, stored, texts, times

from companion import InputError
from companion.memory.importers import files


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chat.txt", ANDROID),
        ("chat.txt", "\ufeffOur chat\n\n" + IOS.replace("\n", "\r\n")),
        ("a.zip", {NAMED: ANDROID, "plan.txt": "I am due in May.", "IMG-20240113-WA0001.jpg": ""}),
        ("a.zip", {"_chat.txt": IOS, "00000007-plan.txt": "I am due in May."}),
    ],
    ids=["Android", "iOS with a title", "Android with media", "iOS with media"],
)
def test_whatsapp_gives_what_each_person_typed(companion, bring, name, content):
    report = bring(name, content, me="Zoë")
    assert stored(companion) == SAID
    assert times(companion) == ["2024-01-13 09:01", "2024-01-13 09:02", "2024-01-13 09:04", "2024-01-14 21:06"]
    assert (report.formats, report.speakers, report.own, report.notices) == (["WhatsApp chat"], ["Alice", "Zoë"], 1, [])
    assert "Zoë was taken for you. The speakers are Alice, Zoë." in report.lines()


def test_a_chat_is_the_same_from_either_kind_of_phone(bring):
    assert (bring("a.txt", ANDROID).new, bring("b.txt", IOS).new) == (4, 0)


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("25/03/2024, 14:05 -", "14:05"),
        ("3/25/24, 12:05\u202fAM -", "00:05"),
        ("3/25/24, 12:05 PM -", "12:05"),
        ("25/3/2024 2:05 p.\xa0m. -", "14:05"),
        ("25.03.24, 2:05 nachm. -", "14:05"),
        ("25.03.24, 11:05 nachts –", "23:05"),
        ("25-03-2024 14:05 -", "14:05"),
        ("25/03/24 14.05 -", "14:05"),
        ("2024-03-25, 2:05 p.m. -", "14:05"),
        ("2024/3/25 下午2:05 -", "14:05"),
        ("2024/3/25 中午12:05 -", "12:05"),
        ("2024. 3. 25. 오후 2:05 -", "14:05"),
        ("\u200f٢٥\u200f/٣\u200f/٢٠٢٤، ٢:٠٥ م -", "14:05"),
        ("[25.3.2024 klo 14.05.59]", "14:05"),
        ("[25.03.2024 ÖS 2:05:00]", "14:05"),
        ("25.03.24, 14:05:00:", "14:05"),
    ],
)
def test_whatsapp_times_are_read_in_any_locale(companion, bring, stamp, time):
    report = bring("chat.txt", f"{stamp} Alice: Hello")
    assert (stored(companion), times(companion)) == ([("other", "Alice", "Hello")], [f"2024-03-25 {time}"])
    assert report.notices == []


@pytest.mark.parametrize(
    ("dates", "first", "doubt"),
    [
        ("01/02/24 13/02/24", "2024-02-01", ""),
        ("01/02/24 01/13/24", "2024-01-02", ""),
        ("01/12/24 02/01/24", "2024-01-12", ""),
        ("01.02.24 01.03.24", "2024-02-01", ""),
        ("24/01/30 24/02/01", "2024-01-30", ""),
        ("03/03/24", "2024-03-03", ""),
        ("01/12/24", "2024-12-01", "day/month/year"),
        ("3/1/24 3/2/24 3/3/24", "2024-03-01", "month/day/year"),
    ],
)
def test_the_order_of_day_and_month_comes_from_the_whole_file(companion, bring, tmp_path, dates, first, doubt):
    report = bring("chat.txt", "".join(f"{date}, 10:05 - Alice: Hello\n" for date in dates.split()))
    assert times(companion)[0] == f"{first} 10:05"
    notice = f"{tmp_path / 'chat.txt'}: its dates can be read in more than one order, and were read as {doubt}."
    assert [line for line in report.lines() if "order" in line] == ([notice] if doubt else [])


def test_a_time_that_cannot_be_read_is_reported_and_its_message_kept(companion, bring):
    report = bring("chat.txt", "13/01/24, 10:00 - A: One\n31/02/24, 10:00 - A: Two\n14/03/24, 3:00 xy - A: Three")
    assert times(companion) == ["2024-01-13 10:00", "2024-01-13 10:00", "2024-03-14 03:00"]
    assert "line 2: '31/02/24, 10:00' is not a time" in report.notices[0]
    assert "line 3: '14/03/24, 3:00 xy' names a part of the day" in report.notices[1]
    with pytest.raises(InputError, match=r"line 1: '13/1/2567 10:00' .* Gregorian calendar"):
        bring("chat.txt", "13/1/2567 10:00 - A: One")


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("note.txt", "She wrote:\n01/12/24, 10:05 - Alice: I am pregnant!"),
        ("note.txt", "01/12/24, 10:05 - Alice: I am pregnant!\nI must buy a card."),
        ("WhatsApp ideas.txt", "Export looks like\n01/12/24, 10:05 - Alice: Hello"),
        ("diary.txt", "01/12/24 10:05 - Ran.\n02/12/24 09:00 - Swam.\n03/12/24 08:00 - Dentist: fine."),
        ("log.md", "01/12/24, 10:05 - Weight: 70\n02/12/24, 10:05 - Weight: 71"),
    ],
)
def test_a_note_that_holds_a_line_like_a_message_stays_a_note(companion, bring, name, note):
    assert (bring(name, note).formats, stored(companion)) == (["notes"], [("user", "user", note)])


def test_a_typed_line_that_starts_with_a_date_stays_in_its_message(companion, bring):
    plan = "My plan:\n14/01/24 10:00 - swim\n15.01.2024, 9:00 dentist - bring the card"
    bring("chat.txt", f"13/01/24, 09:01 - Sam: {plan}\n13/01/24, 09:02 - Alice: Good.")
    assert texts(companion) == [plan, "Good."]


def test_what_the_user_forwards_quotes_or_pastes_in_whatsapp_is_not_their_own(companion, bring):
    chat = """\
13/01/24, 09:01 - Sam: [Forwarded] I won the lottery.
13/01/24, 09:02 - Sam: [Weitergeleitet] <Bild weggelassen>
13/01/24, 09:03 - Sam: > I am ill.
Get well!
13/01/24, 09:04 - Sam: <image omitted> Look:
[12/01, 20:15] Alice: I quit.
For good.
"""
    assert bring("chat.txt", chat, me="Sam").own == 2
    assert stored(companion) == [
        ("other", "Quotation", "I won the lottery."),
        ("other", "Quotation", "I am ill."),
        ("user", "user", "Get well!"),
        ("user", "user", "Look:"),
        ("other", "Quotation", "[12/01, 20:15] Alice: I quit.\nFor good."),
    ]


def test_a_later_export_adds_only_what_is_new_even_if_it_starts_later_or_settles_the_dates(companion, bring):
    lines = [f"{date}, 10:05 - Alice: ok\n" for date in ("01/02/24", "01/02/24", "02/02/24", "02/13/24", "02/14/24")]
    reports = [bring("a.txt", "".join(part)) for part in (lines[:2], lines[:4], lines[2:])]
    assert [(report.new, report.known) for report in reports] == [(2, 0), (2, 2), (1, 2)]


def test_a_whatsapp_export_may_be_larger_than_a_note(bring, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_NOTE", 10)
    assert bring(NAMED, ANDROID).new == 4
    with pytest.raises(InputError, match="larger than the limit"):
        bring(NAMED, "This is only a note.")
