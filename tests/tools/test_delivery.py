"""Reminders arriving. The clock starts on Monday 4 January 2027 at 09:00, in Lisbon."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from companion import Companion, ManualClock


def pending(companion):
    return [(f"{one.due:%m-%d %H:%M}", one.text, one.repeats) for one in companion.reminders()]


def test_after_three_nights_asleep_each_arrives_once_marked_late(companion, reopen, clock, model):
    companion.say(model.reminder("every day at 7am", "stretch"))
    companion.say(model.reminder("in 20 minutes", "*rest*"))
    model.prompts.clear()
    clock.advance(timedelta(minutes=19, seconds=59))
    companion.tick()
    assert companion.inbox() == []
    clock.advance(timedelta(days=3))
    for _ in range(2):
        companion = reopen()
        companion.tick()
    assert [message.text for message in companion.inbox()] == [
        "Reminder: \\*rest\\* (late: it was due on Monday 4 January 2027 at 09:20)",
        "Reminder: stretch (late: it was due on Tuesday 5 January 2027 at 07:00)",
    ]
    assert (pending(companion), model.prompts) == ([("01-08 07:00", "stretch", "every day")], [])


@pytest.mark.parametrize(
    ("before", "minutes", "asked", "quoted"),
    [
        ("Long day. My sister is *ill*.", 1, "Remind me at 5 to call her", "My sister is \\*ill\\*."),
        ("I saw Ann.", 1, "I owe Tomas a pint. Remind me at 5 to text him", "I owe Tomas a pint."),
        ("My sister is ill.", 60, "Remind me at 5 to call her", ""),
        ("My sister is ill.", 1, "Remind me at 5 to give Ann her keys", ""),
        ("My sister is ill.", 1, "Remind me at 5 to stretch", ""),
        ("The bins go out on Monday.", 1, "Remind me at 5 to rinse them", ""),
    ],
)
def test_call_her_arrives_with_who_was_meant(companion, model, ask, clock, before, minutes, asked, quoted):
    if "sister" in before:
        model.tells(before, "person", quote="My sister is", note="My sister is ill.", topic="sister")
    companion.say(before)
    companion.tick()
    clock.advance(timedelta(minutes=minutes))
    task = asked.rpartition(" to ")[2]
    ask(asked, f'set_reminder(what="{task}", when="at 5")')
    clock.advance(timedelta(hours=8))
    companion.tick()
    (arrived,) = (message.text for message in companion.inbox() if message.origin == "reminder")
    assert arrived.split("\n\n")[1:] == [f"When you asked, you had just said “{quoted}”"] * bool(quoted)


def test_who_was_meant_is_not_quoted_once_forgotten(companion, model, clock):
    companion.say("My sister Dana is ill.")
    companion.say(model.reminder("at 5", "call her"))
    companion.forget("Dana")
    clock.advance(timedelta(hours=8))
    companion.tick()
    assert [message.text for message in companion.inbox()] == ["Reminder: call her"]


def test_a_clock_change_and_a_flight(model, home):
    clock = ManualClock(datetime(2027, 3, 26, 12, 0, tzinfo=ZoneInfo("Europe/Lisbon")))
    with Companion.open(home, clock=clock) as companion:
        companion.say(model.reminder("every day at 1:30am", "look up"))  # an hour that 28 March does not have
        companion.say(model.reminder("on 30 March at 9am", "phone home"))
        for _ in range(3 * 48):
            clock.advance(timedelta(minutes=30))
            companion.tick()
        assert [f"{message.at:%d %H:%M}" for message in companion.inbox()] == ["27 01:30", "28 02:30", "29 01:30"]
    with Companion.open(home, clock=ManualClock(clock.now().astimezone(ZoneInfo("America/New_York")))) as companion:
        assert [entry[0] for entry in pending(companion)] == ["03-30 01:30", "03-30 04:00"]


def test_the_31st_falls_on_the_last_day_of_a_short_month(companion, model, clock):
    companion.say(model.reminder("on the 31st of every month at noon", "invoice"))
    days = []
    for _ in range(3):
        days.append(companion.reminders()[0].due.day)
        clock.advance(companion.reminders()[0].due - clock.now())
        companion.tick()
    assert days == [31, 28, 31]


@pytest.mark.parametrize(
    ("when", "days"),
    [
        ("every day at 8am for 3 days", [5, 6, 7]),
        ("every day at 8am until Thursday", [5, 6, 7]),
        ("every day at 8am 2 times", [5, 6]),
        ("every day at 8am starting 10 January", [10, 11, 12]),
        ("every day at 8am except Sundays and the 6th", [5, 7, 8, 9, 11, 12]),
    ],
)
def test_a_series_keeps_its_start_end_and_exceptions_over_a_restart(companion, model, reopen, clock, when, days):
    companion.say(model.reminder(when, "take the drops"))
    companion = reopen()
    companion.pause()
    for _ in range(8):
        clock.advance(timedelta(days=1))
        companion.tick()
    assert [message.at.day for message in companion.inbox()] == days


def test_a_series_in_another_zone_follows_that_zones_clock_change(companion, model, clock):
    companion.say(model.reminder("every Monday at 9am New York time starting 8 March", "join the call"))
    assert pending(companion)[0][0] == "03-08 14:00"
    clock.advance(companion.reminders()[0].due - clock.now())
    companion.tick()
    assert pending(companion)[0][0] == "03-15 13:00"


def test_a_yearly_reminder_for_29_february_comes_every_year(companion, clock, model):
    companion.say(model.reminder("every year on 29 February at 9am", "ring Leo"))
    days = []
    for _ in range(3):
        days.append(str((due := companion.reminders()[0].due).date()))
        clock.advance(due - clock.now())
        companion.tick()
    assert days == ["2027-02-28", "2028-02-29", "2029-02-28"]
