"""What becomes of the moods, coming events and interests that a reading finds."""

from datetime import timedelta

import pytest

from companion.memory.interests import interests
from companion.memory.moods import mood_named
from companion.memory.upcoming import upcoming


def coming(companion, clock):
    companion.beliefs()
    return [f"{one.last:%m-%d}" for one in upcoming(companion._app.memory.episodes, clock.now())]


def test_the_latest_mood_is_the_one_that_holds(companion, model):
    companion.say(model.reads("inbox on fire", moods="Stressed"))
    companion.say(model.reads("all handed in", moods="Calm"))
    assert [(one.topic, one.holds) for one in companion.beliefs()] == [("calm", True), ("stressed", False)]


def test_a_feed_may_deny_a_mood():
    assert [mood_named(words) for words in ("not stressed", "not okay", "puzzled")] == ["calm", "low", None]


@pytest.mark.parametrize(
    ("statement", "day"),
    [
        ("I have a dentist appointment on Monday 1 February.", "02-01"),
        ("I have a meeting today, Wednesday.", "01-06"),
        ("My exam is this Wednesday at 3pm.", "01-06"),
        ("I have an exam tomorrow.", "01-07"),
        ("I have my driving test in two weeks.", "01-20"),
        ("I am visiting Gran on Friday next week.", "01-15"),
        ("I have an interview on the 17th at 10.", "01-17"),
        ("The visit has moved from the 22nd to the 23rd.", "01-23"),
        ("I have choir every Tuesday.", None),
        ("I have an operation coming up.", None),
    ],
)
def test_the_day_of_an_event_told_on_wednesday_6_january(companion, model, clock, statement, day):
    clock.advance(timedelta(days=2))
    companion.remember(model.tells(statement, "event"))
    clock.advance(timedelta(days=1))  # it may be read later than it was said
    assert coming(companion, clock) == [day] * bool(day)


@pytest.mark.parametrize(
    ("statement", "tense", "day"),
    [
        ("My gran turns 90 on 5 June.", "Future", "2027-06-05"),
        ("My gran turned 90 on 5 June.", "Past", "2026-06-05"),
        ("My son has judo on Friday.", "Regular", "None"),
        ("My son was born on 3 May 2019.", "Future", "2019-05-03"),
        ("My son broke his arm yesterday.", "Future", "2027-01-03"),
    ],
)
def test_the_model_says_which_side_of_today_an_unclear_date_lies(companion, model, statement, tense, day):
    model.script["tense"] = tense
    companion.remember(model.tells(statement, "person"))
    assert [str(one.first_day) for one in companion.beliefs()] == [day]


@pytest.mark.parametrize(
    ("told", "days"), [("I have waited for the parcel since Friday.", []), ("I had it sent for tomorrow.", ["01-05"])]
)
def test_an_event_that_the_model_takes_for_past_is_not_coming_unless_its_date_is_plain(
    companion, model, clock, told, days
):
    model.script["tense"] = "Past"
    companion.remember(model.tells(told, "event"))
    assert coming(companion, clock) == days


def test_an_event_that_is_moved_has_only_its_new_day(companion, model, clock):
    companion.remember(first := model.tells("Gran visits on the 22nd.", "event"))
    companion.remember(model.tells("Gran visits on the 23rd.", "event", outdating=first))
    assert coming(companion, clock) == ["01-23"]


def test_a_dislike_is_no_interest(companion, model, clock):
    companion.remember(model.tells("I do not like jazz.", "taste"))
    companion.remember(model.tells("I love origami.", "interest", topic="origami"))
    companion.beliefs()
    assert [one.topic for one in interests(companion._app.memory.beliefs, clock.now())] == ["origami"]
