"""A scripted season, with nights, long sleeps, restarts, a change of the clocks and a flight."""

from collections import Counter
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

from companion import Companion, ManualClock

EVENTS = {6: "viva", 33: "audition", 61: "scan"}
INTERESTS = {2: "chess", 50: "photography", 70: "chess"}
ASLEEP = {*range(20, 24), *range(40, 49)}


def test_ninety_days(model, home):
    random, clock = Random(1), ManualClock(datetime(2027, 1, 4, 8, 30, tzinfo=ZoneInfo("Europe/Lisbon")))
    model.script |= {"insight": "You hear from Ada often.", "support": "Yes"}
    companion = Companion.open(home, clock=clock)
    companion.say(model.reminder("every Monday at 9am", "water the ferns"))
    for day in range(90):
        if day not in ASLEEP:
            if day == 30 or random.random() < 0.2:
                companion.close()
                clock = ManualClock(
                    clock.now().astimezone(ZoneInfo("Europe/Helsinki" if day >= 30 else "Europe/Lisbon"))
                )
                companion = Companion.open(home, clock=clock)
            for text in (
                day in EVENTS and model.tells(f"I have my {EVENTS[day]} tomorrow.", "event", topic=EVENTS[day]),
                day in INTERESTS and model.tells(f"I love {INTERESTS[day]}.", "interest", topic=INTERESTS[day]),
                day % 3 == 0 and model.tells(f"My friend Ada wrote me letter {day}.", "person", topic="Ada"),
            ):
                if text:
                    companion.say(text)
        for hours in (1, 10, 7, 6):
            clock.advance(timedelta(hours=hours))
            if day not in ASLEEP:
                companion.tick()
    with companion:
        inbox, goals, audit = companion.inbox(), companion.goals(1000), companion.check_journal()
    own = [message for message in inbox if message.origin != "reminder"]
    reminders = [message for message in inbox if message.origin == "reminder"]
    assert len(reminders) == 12  # of 13 Mondays, two fell in one sleep
    assert len({message.at.isocalendar().week for message in reminders}) == 12
    assert [message.origin for message in own].count("follow up") == len(EVENTS)
    assert all(8 <= message.at.hour < 22 for message in own)
    assert max(Counter(message.at.date() for message in own).values()) <= 3
    assert sorted(goal.title for goal in goals if goal.kind == "read") == [
        "Read about “Chess”",
        "Read about “Photography”",
    ]
    assert max(Counter(goal.key for goal in goals if goal.status == "verified").values()) == 1
    assert {goal.status for goal in goals} <= {"verified", "dropped"}
    assert audit.claims > 100 and audit.faults == ()
    assert len(list((home / "journal/weeks").iterdir())) >= 12
