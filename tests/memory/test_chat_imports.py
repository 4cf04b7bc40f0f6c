import json
from contextlib import suppress

import pytest
from exports import ACCOUNT, ANDROID, CLAUDE, GROUP, IOS, NAMED, ROOT, chat, claude, post, stored, texts, times, turn
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion import InputError


def test_claude_gives_the_text_of_the_latest_branch(companion, bring):
    others = {"users.json": [{"full_name": "Sam"}], "projects.json": [{"name": "P", "docs": [{"content": "Doc."}]}]}
    report = bring("data.zip", {"conversations.json": CLAUDE} | others)
    assert stored(companion) == [
        ("user", "user", "I keep bees."),
        ("other", "Claude", "One.\n\nTwo."),
        ("other", "Quotation", "I am a wasp."),
        ("user", "user", "Who said that?"),
    ]
    assert times(companion)[1:3] == ["2025-03-04 10:00", "2025-03-04 10:07"]
    assert (report.formats, report.speakers, report.me, report.own) == (["Claude export"], [], None, 2)
    assert report.skipped == {
        "attachments": 1,
        "edited or regenerated messages": 1,
        "thinking, tool and other blocks": 2,
        "files of other kinds": 2,
    }
    assert bring("conversations.json", CLAUDE).new == 0


def test_claude_follows_the_branch_that_the_export_names(companion, bring):
    edit = turn("e", ROOT, "human", "I keep ants.")
    bring("c.json", claude(*CLAUDE[0]["chat_messages"], edit, current_leaf_message_uuid="b"))
    assert texts(companion) == ["I keep bees.", "A first try."]
    bring("c.json", claude(turn("a", ROOT, "human", "Old."), turn("b", "a", "assistant", "Older."), edit))
    assert texts(companion)[2:] == ["I keep ants."]


def test_an_older_claude_export_has_only_flat_text(companion, bring):
    reply = {"sender": "assistant", "text": "<antThinking>Hm.</antThinking>Hello.", "content": []}
    bring("c.json", claude({"sender": "human", "text": "Hi."}, reply))
    assert stored(companion) == [("user", "user", "Hi."), ("other", "Claude", "Hello.")]


def test_telegram_gives_each_persons_words_and_keeps_forwards_and_quotes_apart(companion, bring):
    report = bring("result.json", GROUP, me="sam")
    assert stored(companion) == [
        ("user", "user", "I love hills."),
        ("other", "Ann", "Me too."),
        ("other", "Bea", "I won a prize."),
        ("other", "Deleted account", "I moved."),
        ("other", "Quotation", "I am ill."),
        ("user", "user", "Get well!"),
        ("other", "@weather", "Sunny, 20 °C"),
        ("other", "Deleted account", "Bye."),
    ]
    assert times(companion)[0] == "2024-05-17 11:02"  # in Lisbon's summer time
    assert (report.speakers, report.own) == (["Sam", "Ann", "Deleted account"], 2)
    assert report.skipped == {"system lines": 1, "messages with no text": 1}


def test_a_whole_telegram_account_says_who_its_owner_is(companion, bring):
    report = bring(
        "a.zip", {"result.json": ACCOUNT, "chats/chat_02/files/cv.txt": "I am a pilot.", "export_results.html": ""}
    )
    assert stored(companion) == [
        ("user", "user", "Buy boots."),
        ("other", "Sam", "I am another Sam."),
        ("other", "Trains", "It is late."),
        ("other", "News", "I resign."),
    ]
    assert (report.speakers, report.own, report.problems) == ([], 1, [])
    assert "Sam was taken for you." in report.lines()
    assert (bring("result.json", ACCOUNT, me="").own, stored(companion)[0][:2]) == (0, ("other", "Sam"))


def test_saved_messages_alone_are_the_users_and_a_channel_is_nobodys(bring):
    reports = [bring("result.json", ACCOUNT[key]["list"][0]) for key in ("chats", "left_chats")]
    assert [(report.new, report.own, report.speakers) for report in reports] == [(1, 1, []), (1, 0, [])]


def test_a_later_telegram_export_adds_only_what_is_new_even_after_a_renaming(bring):
    bring("result.json", GROUP)
    later = chat("private_group", 70, post(3, "Annie", "user2", "Me too."), post(10, "Annie", "user2", "Me too."))
    report = bring("result.json", {"chats": {"list": [later | {"name": "Walkers"}]}})
    assert (report.new, report.known) == (1, 1)


def test_telegrams_own_escapes_are_read_though_json_has_none_such(companion, bring):
    export = json.dumps(chat("personal_chat", 2, post(1, "Ann", "user2", "One\x01, in C:\\x01 and D:\\\x1f")))
    bring("result.json", export.replace("u0001", "x01").replace("u001f", "x1F"))
    assert texts(companion) == ["One, in C:\\x01 and D:\\"]


def test_an_unfinished_telegram_export_is_refused_with_the_place(companion, bring):
    with pytest.raises(InputError, match=r"result.json: is not valid JSON: .*line \d+"):
        bring("result.json", json.dumps(GROUP, indent=1)[:-40])
    assert stored(companion) == []


def test_an_older_telegram_export_has_only_local_times(companion, bring):
    bring("result.json", chat("personal_chat", 2, post(1, "Ann", 2, "Hi.", date_unixtime=None)))
    assert times(companion) == ["2024-05-17 19:00"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("messages2.html", "<html>"),
        ("a.zip", {"Export/messages.html": "<html>", "Export/files/cv.txt": "I am a pilot."}),
        ("a.zip", {"export_results.html": "<html>", "chats/chat_1/messages.html": "<html>"}),
    ],
)
def test_telegrams_html_export_is_refused_with_the_remedy(bring, name, content):
    with pytest.raises(InputError, match="Machine-readable JSON"):
        bring(name, content)


def test_another_programs_messages_are_not_taken_for_telegrams(bring):
    with pytest.raises(InputError, match="has no messages from ChatGPT, Claude, Telegram"):
        bring("a.json", {"type": "chat", "messages": [{"role": "user", "text": "Hi"}]})


def damaged(value):
    """The value, or the value with any one part of it replaced by junk."""
    junk = st.sampled_from([None, True, 0, -1e300, "", "a", "\ud800", [], {}, [None], {"text": 1}])
    if isinstance(value, dict) and value:
        return junk | st.one_of(damaged(item).map(lambda new, k=key: value | {k: new}) for key, item in value.items())
    if isinstance(value, list | tuple) and value:
        places = range(len(value))
        return junk | st.one_of(
            damaged(value[n]).map(lambda new, n=n: [*value[:n], new, *value[n + 1 :]]) for n in places
        )
    return junk


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    damaged(CLAUDE)
    | damaged(GROUP)
    | damaged(ACCOUNT)
    | st.builds(
        lambda text, start, length, junk: text[:start] + junk + text[start + length :],
        st.sampled_from([ANDROID, IOS]),
        st.integers(0, len(IOS)),
        st.integers(0, 40),
        st.text("09٣/.:-[]<>\u200e \nA", max_size=5),
    )
)
def test_a_damaged_chat_is_read_or_refused_and_never_added_twice(bring, export):
    name = NAMED if isinstance(export, str) and len(export) > 1 else "result.json"
    with suppress(InputError):
        first = bring(name, export if name == NAMED else json.dumps(export))
        again = bring(name, export, me=next(iter(first.speakers), ""))
        assert (again.new, again.known) == (0, first.new + first.known)
