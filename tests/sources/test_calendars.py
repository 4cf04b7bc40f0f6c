"""It is Monday 4 January 2027, 09:00, in Lisbon."""

from datetime import date, timedelta

import icalendar
import pytest
import recurring_ical_events
from things_to_read import calendar

from companion import InputError
from companion.config import change_setting

CHOIR = "SUMMARY:Choir à l'église, très tôt après le dîner\nLOCATION:The hall\n"
CHOIR += "DTSTART;TZID=Europe/Berlin:20261201T200000\nRRULE:FREQ=WEEKLY"
TRIP = "SUMMARY:Trip\nDTSTART;VALUE=DATE:20270106\nDTEND;VALUE=DATE:20270108"
WEEK = date(2027, 1, 4), date(2027, 1, 10)


@pytest.fixture
def add(companion, shelf):
    def added(content):
        (path := shelf / "home.ics").write_bytes(content if isinstance(content, bytes) else content.encode())
        return companion.add_source(path)

    return added


def week(companion):
    return [(one.first.day, one.last.day, one.words) for one in companion.events(*WEEK)]


def test_events_and_their_repeats_are_in_whats_on(companion, add, ask):
    source = add(calendar(CHOIR, TRIP, "SUMMARY:Off\nSTATUS:CANCELLED\nDTSTART:20270105T100000"))
    assert (source.kind, source.title, source.size) == ("calendar", "Home", "3 events")
    assert week(companion) == [(5, 5, "Choir à l'église, très tôt après le dîner at 19:00 (The hall)"), (6, 7, "Trip")]
    text = ask("What's on?", 'plans(when="")').text
    assert text.count("Choir") == 2 and "in your calendar, Trip, until Thursday" in text


@pytest.mark.parametrize(("sequence", "days"), [(0, [6, 8]), (1, [8])])
def test_events_that_share_an_id_are_all_kept_unless_one_is_a_later_version(companion, add, sequence, days):
    add(calendar(TRIP, f"SUMMARY:Vet\nSEQUENCE:{sequence}\nDTSTART:20270108T100000").replace("UID:1", "UID:0"))
    assert [first for first, *_ in week(companion)] == days


def test_a_time_in_another_zone_falls_on_the_users_day_and_a_moved_repeat_is_moved(companion, add):
    moved = "BEGIN:VEVENT\r\nUID:0\r\nRECURRENCE-ID:20270105T190000Z\r\nSUMMARY:Choir\r\n"
    moved += "DTSTART:20270107T100000\r\nEND:VEVENT\r\n"
    tokyo = "SUMMARY:Call\nDTSTART;TZID=Asia/Tokyo:20270111T080000"
    add(calendar(CHOIR, tokyo).replace("END:VCALENDAR", f"{moved}END:VCALENDAR"))
    assert week(companion) == [(7, 7, "Choir at 10:00"), (10, 10, "Call at 23:00")]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\r\n", " \t\r\n").replace("The hall", "The \r\n hall").encode(),
        lambda text: text.replace("\r\n", "\n").encode() + b"\n\n",
        lambda text: text.encode().replace(b"\xc3\xa9", b"\xc3\r\n \xa9"),
    ],
)
def test_it_is_the_same_however_it_was_saved(companion, add, saved):
    add(saved(calendar(CHOIR)))
    assert week(companion) == [(5, 5, "Choir à l'église, très tôt après le dîner at 19:00 (The hall)")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hello", "not an iCalendar"),
        (calendar(), "has no events"),
        (calendar(CHOIR)[:-30], "cut short|damaged"),
        (calendar(CHOIR.replace("WEEKLY", "OFTEN")), "damaged time or rule"),
        (calendar(CHOIR.replace("WEEKLY", "MINUTELY")), "by the minute"),
        (calendar(*[CHOIR.replace("WEEKLY", "HOURLY")] * 3), "more than the limit"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(companion, add, text, cause):
    with pytest.raises(InputError, match=cause):
        add(text)
    assert companion.library() == []


def test_an_odd_event_costs_no_other_and_a_deleted_one_goes(companion, add):
    source = add(calendar("SUMMARY:No time", TRIP, "SUMMARY:A\nSUMMARY:B\nDTSTART;TZID=Nowhere:20270109T100000"))
    assert week(companion) == [(6, 7, "Trip"), (9, 9, "A at 10:00")]
    assert source.troubles[0].endswith("time or rule: 1. Events in an unknown time zone, taken to be yours: 1.")
    add(calendar())
    assert week(companion) == []


def test_an_address_is_kept_up_with_and_what_was_forgotten_stays_so(companion, server, clock, holding):
    site = server({"/feed": calendar(CHOIR)})
    assert companion.add_source(f"{site.url}/feed").kind == "calendar"
    assert "Events of calendars erased with it: 1." in companion.forget("choir").others
    site.pages["/feed"] = calendar(CHOIR, TRIP)
    clock.advance(timedelta(hours=2))
    companion.tick()
    assert week(companion) == [(6, 7, "Trip")]
    companion.close()
    assert holding("choir") == []


def test_the_morning_note_has_the_days_events(companion, add, clock):
    add(calendar(CHOIR.replace("église", "[x](y)")))
    clock.advance(timedelta(days=1))
    companion.tick()
    (note,) = companion.inbox()
    assert note.text.endswith("today:\n\n- Choir à l'\\[x\\](y), très tôt après le dîner at 19:00 (The hall)")
    assert companion.check_journal().faults == ()


def occurrences(path, days):
    events = recurring_ical_events.of(icalendar.Calendar.from_ical(path.read_bytes())).between(WEEK[0], timedelta(days))
    return sorted((f"{one.start:%d %H:%M%z}", str(one["SUMMARY"]), len(one.alarms.times)) for one in events)


def test_reminders_are_written_as_a_calendar_that_is_not_read_back(companion, clock, shelf, cli, model, ask):
    companion.add_reminder("pills; all, of them", clock.now() + timedelta(hours=1), "day")
    companion.add_reminder("ring Jo", clock.now() + timedelta(hours=2))
    ask("skip the pills tomorrow", 'skip_reminder(which="pills", when="tomorrow")')
    path = shelf / "mine.ics"
    assert cli("calendar", path).code == 0
    pills = "pills; all, of them"
    assert occurrences(path, 3) == [("04 10:00", pills, 1), ("04 11:00+0000", "ring Jo", 1), ("06 10:00", pills, 1)]
    companion.add_source(path)
    assert week(companion) == []


def test_the_file_follows_changes_and_forgetting_and_replaces_no_other(companion, clock, home, shelf):
    change_setting(home, "calendar.file", str(path := shelf / "mine.ics"))
    companion.add_reminder("ring Zuleika", clock.now() + timedelta(hours=2))
    assert "Zuleika" in path.read_text()
    companion.forget("zuleika")
    assert "Zuleika" not in path.read_text()
    path.write_bytes(theirs := calendar(CHOIR).encode())
    with pytest.raises(InputError, match="some other file"):
        companion.export_reminders(path)
    assert path.read_bytes() == theirs


def test_an_event_that_runs_overnight_is_not_said_to_begin_again_the_next_day(companion, add, ask):
    add(calendar("SUMMARY:Shift\nDTSTART:20270104T200000\nDTEND:20270105T080000"))
    line = ask("What's on tomorrow?", 'plans(when="tomorrow")').text.splitlines()[-1]
    assert line == "- **Tomorrow**: in your calendar, Shift at 20:00 on Monday 4 January 2027, still going on"
