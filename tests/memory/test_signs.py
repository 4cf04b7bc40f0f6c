"""What it reads between the lines: moods, things that are coming, and interests."""

from datetime import timedelta

import pytest

from companion.memory.interests import interests
from companion.memory.moods import mood_named, mood_told
from companion.memory.upcoming import upcoming


@pytest.mark.parametrize(
    ("mood", "texts"),
    [
        ("stressed", ["I'm stressed at work.", "I have been stressed for days", "I’m so anxious, can you help?"]),
        ("calm", ["I don't feel stressed anymore.", "I was worried. Now I'm fine."]),
        ("low", ["I don't feel good.", "feeling really down"]),
        (None, ["If I'm stressed I go running.", "It was so stressful last year", "I'm down with that."]),
        (None, ["I have low blood pressure.", "I'm good at chess.", "My sister is stressed."]),
    ],
)
def test_moods(mood, texts):
    assert [mood_told(text) for text in texts] == [mood] * len(texts)


def test_a_feed_may_deny_a_mood():
    assert [mood_named(words) for words in ("not stressed", "not okay", "puzzled")] == ["calm", "low", None]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I have a dentist appointment on Monday 1 February.", "02-01"),
        ("I have a meeting today, Wednesday", "01-06"),
        ("My exam is this Wednesday at 3pm", "01-06"),
        ("I have an exam tomorrow and I'm not ready.", "01-07"),
        ("I have my driving test in two weeks.", "01-20"),
        ("Job interview tomorrow!", "01-07"),
        ("We're visiting Gran on Friday next week.", "01-15"),
        ("I've got parents' evening on Thursday.", "01-07"),
        ("I've got work tomorrow.", None),
        ("I'm going to bed, see you tomorrow.", None),
        ("My favourite day is Friday.", None),
        ("I'm sore from Monday's race.", None),
        ("I had an interview on Monday.", None),
    ],
)
def test_things_that_are_coming_said_on_wednesday_6_january(companion, clock, text, day):
    clock.advance(timedelta(days=2))
    companion.remember(text)
    assert [f"{one.last:%m-%d}" for one in upcoming(companion._app.memory.episodes, clock.now())] == [day] * bool(day)


def test_a_dislike_is_no_interest(companion, clock):
    for text in ("I do not like jazz.", "I have a phobia of spiders.", "I got stung by bees.", "I love origami."):
        companion.remember(text)
    assert [one.topic for one in interests(companion._app.memory, clock.now())] == ["origami"]


def test_getting_into_something_is_an_interest(companion, clock):
    companion.remember("Mostly cooking, and I've been getting into photography lately.")
    assert [one.topic for one in interests(companion._app.memory, clock.now())] == ["photography"]
