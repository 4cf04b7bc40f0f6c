import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from companion import clock as clocks
from companion.agent import wakeups
from companion.agent.scheduler import Due, Need, Scheduler
from companion.events import Events
from companion.home.safekeeping import restore

YEARS = timedelta(days=4 * 365)


def delivered(companion):
    return [message.text.partition(" (late")[0] for message in companion.inbox() if "Reminder" in message.text]


@pytest.mark.parametrize("jump", [YEARS, timedelta(days=3), -YEARS])
def test_one_tick_under_a_wrong_clock_delays_no_reminder(companion, clock, jump):
    companion.add_reminder("pills", clock.now() + timedelta(hours=2), every="day")
    companion.add_reminder("dentist", clock.now() + timedelta(hours=30))
    before = [(one.text, one.due) for one in companion.reminders()]
    clock.advance(jump)
    companion.tick()
    clock.advance(-jump)
    early = len(delivered(companion))
    assert [(one.text, one.due) for one in companion.reminders()] == before
    for _ in range(2):
        clock.advance(timedelta(hours=16))
        companion.tick()
    assert delivered(companion)[early:] == ["Reminder: pills", "Reminder: pills", "Reminder: dentist"]


def test_a_reminder_that_rang_early_is_owed_even_after_a_sleep_past_the_wrong_time(companion, clock):
    companion.add_reminder("dentist", clock.now() + timedelta(hours=5))
    for days in (2, -2, 3):
        clock.advance(timedelta(days=days))
        companion.tick()
    assert delivered(companion) == ["Reminder: dentist"] * 2


def test_a_clock_that_falls_back_and_recovers_repeats_no_reminder(companion, clock):
    companion.add_reminder("dentist", clock.now() + timedelta(minutes=1))
    for step in (timedelta(minutes=1), -YEARS, YEARS, timedelta(minutes=-30), timedelta(hours=1)):
        clock.advance(step)
        companion.tick()
    assert delivered(companion) == ["Reminder: dentist"]


def test_what_is_told_later_outranks_what_was_told_under_a_clock_that_ran_ahead(companion, tell, clock):
    clock.advance(YEARS)
    tell("I live in Leeds.", "home")
    clock.advance(-YEARS)
    tell("I live in York.", "home", outdating="I live in Leeds.")
    assert [one.quote for one in companion.beliefs() if not one.superseded_by] == ["I live in York."]
    assert companion.recall("Where do I live?", k=1)[0].text == "I live in York."


def test_the_latest_backup_is_the_last_made(companion, reopen, clock, home):
    for text, step in (("First.", YEARS), ("Second.", -YEARS), ("Third.", timedelta(hours=7))):
        companion.remember(text)
        clock.advance(step)
        companion.tick()
    companion.close()
    restore(home, None, clock.now())
    assert len(reopen().memories()) == 3


def test_days_are_still_critiqued(companion, clock):
    for step in (YEARS, timedelta(days=1), -YEARS, timedelta(days=1), timedelta(days=1)):
        companion.say("I took up rowing.")
        clock.advance(step)
        companion.tick()
    assert companion._app.store.mark("critiqued") == clock.now().toordinal() - 1
    assert companion.check_journal().faults == ()


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set for one process")
@pytest.mark.parametrize(("zone", "hours"), [("Asia/Tokyo", 9), ("UTC0", 0), ("XYZ-3", 3)])
def test_a_change_of_zone_is_seen_without_a_restart(monkeypatch, zone, hours):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/Lima")
        assert clocks.SystemClock().now().utcoffset() == timedelta(hours=-5)
        patch.setenv("TZ", zone)
        assert clocks.SystemClock().now().utcoffset() == timedelta(hours=hours)
    time.tzset()


def test_wake_ups_go_on_when_the_clock_is_put_back(monkeypatch, eventually):
    monkeypatch.setattr(wakeups, "_WATCH_SECONDS", 0.02)
    calls, waking = [], wakeups.Wakeups()
    waking.every(30, lambda: calls.append(1))
    eventually(lambda: calls)
    waking._scheduler.get_jobs()[0].modify(next_run_time=datetime.now(UTC) + timedelta(hours=1))  # as it then looks
    eventually(lambda: len(calls) == 2)
    waking.stop()


@pytest.mark.parametrize("broken", ["job", "source"])
def test_an_unexpected_fault_is_told_backs_off_and_stops_nothing_else(clock, broken):
    seen = SimpleNamespace(tries=0, backups=[], notices=[])

    def fail(*_):
        seen.tries += 1
        raise KeyError("odd")

    sources = [fail if broken == "source" else lambda _: [Due(Need.INDEX, fail)]]
    sources.append(lambda _: [Due(Need.BACK_UP, lambda: seen.backups.append(1))])
    (events := Events()).subscribe(seen.notices.append)
    scheduler = Scheduler(sources, lambda: None, clock, events)
    for minutes in (1, 1, 31):
        clock.advance(timedelta(minutes=minutes))
        scheduler._wake()
    assert (seen.tries, len(seen.backups), len(seen.notices)) == (2, 3, 2)
    assert "KeyError('odd')" in seen.notices[0].text
