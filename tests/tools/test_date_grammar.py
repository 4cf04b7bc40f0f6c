"""From words to a moment, or to a question. It is Tuesday 9 March 2027 at 10:00, in London."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.tools.reminders.grammar import read_timing
from companion.tools.reminders.schedule import UnclearError, days_meant, days_named, settle

NOW = datetime(2027, 3, 9, 10, 0, tzinfo=ZoneInfo("Europe/London"))


@pytest.mark.parametrize(
    ("words", "due"),
    [
        ("Friday at 3", "03-12 15:00"),
        ("in 20 minutes", "03-09 10:20"),
        ("in eighty minutes", "03-09 11:20"),
        ("at 4:30 this evening", "03-09 16:30"),
        ("in an hour and a half", "03-09 11:30"),
        ("in 35 mins", "03-09 10:35"),
        ("in 3 days", "03-12 10:00"),
        ("for 10 minutes", "03-09 10:10"),
        ("Tomorrow at 9", "03-10 09:00"),
        ("tmrw at half 6", "03-10 18:30"),
        ("tomorrow at noon", "03-10 12:00"),
        ("the day after tomorrow at 7am", "03-11 07:00"),
        ("tonight at 8", "03-09 20:00"),
        ("at midnight", "03-10 00:00"),
        ("for 5:30pm", "03-09 17:30"),
        ("at 14:15", "03-09 14:15"),
        ("at 20 to 6", "03-09 17:40"),
        ("at 20:15 half an hour earlier", "03-09 19:45"),
        ("on Friday the 19th at 3", "03-19 15:00"),
        ("Friday 19th 3pm", "03-19 15:00"),
        ("on April 3rd at quarter to 4", "04-03 15:45"),
        ("next week on Thursday at 11", "03-18 11:00"),
        ("on the last day of this month at 18h30", "03-31 18:30"),
        ("on the last Friday of the month at 4pm", "03-26 16:00"),
        ("on 14.04. at 14.30", "04-14 14:30"),
        ("on 25/3 at 4pm", "03-25 16:00"),
        ("2027-05-01 at 08:00", "05-01 08:00"),
        ("at 3pm cst", "03-09 21:00"),
        ("at 3pm New York time", "03-09 20:00"),
        ("on 28 March at 1:30am", "03-28 02:30"),
    ],
)
def test_one_moment(words, due):
    schedule = settle(read_timing(words), NOW)
    assert (f"{schedule.due:%Y %m-%d %H:%M}", schedule.rule) == (f"2027 {due}", "")


@pytest.mark.parametrize(
    ("words", "repeats", "times"),
    [
        ("every weekday at 8", "every weekday", "03-10 08, 03-11 08, 03-12 08, 03-15 08, 03-16 08, 03-17 08"),
        ("every 2 hours until 3pm", "every 2 hours until", "03-09 12, 03-09 14"),
        ("Mondays and Thursdays at 6pm 3 times", "every Monday and Thursday", "03-11 18, 03-15 18, 03-18 18"),
        ("every day at 8am for 5 days", "until 14 March", "03-10 08, 03-11 08, 03-12 08, 03-13 08, 03-14 08"),
        ("every Monday at 9 starting 5 April until 20 April", "every Monday", "04-05 09, 04-12 09, 04-19 09"),
        ("every day at 6pm starting Thursday until Saturday", "every day", "03-11 18, 03-12 18, 03-13 18"),
        (
            "every day at 8am except Sundays",
            "except Sunday",
            "03-10 08, 03-11 08, 03-12 08, 03-13 08, 03-15 08, 03-16 08",
        ),
        ("every other Friday at noon until 10 April", "every 2 weeks", "03-12 12, 03-26 12, 04-09 12"),
        ("on the 1st of every month at 10am 2 times", "every month", "04-01 10, 05-01 10"),
        ("the first Monday of every month at 9am 2 times", "first Monday", "04-05 09, 05-03 09"),
        ("every Friday at 3pm cst 3 times", "Chicago", "03-12 21, 03-19 20, 03-26 20"),
    ],
)
def test_a_series_up_to_its_sixth_time(words, repeats, times):
    schedule = settle(read_timing(words), NOW)
    found = [schedule.due]
    while len(found) < 6 and (following := schedule.after(found[-1])):
        found.append(following)
    assert ", ".join(f"{one:%m-%d %H}" for one in found) == times
    assert repeats in schedule.repeats


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("tomorrow", "At what time"),
        ("every day except Sundays", "At what time"),
        ("Saturday at 8", "morning"),
        ("next Friday at 2pm", "12 March 2027, or Friday 19 March"),
        ("Tuesday at 3pm", "Today, or"),
        ("on 3/4 at noon", "4 March or 3 April"),
        ("today at 7am", "has passed"),
        ("on 30 February at 9am", "no such date"),
        ("at 25:00", "no such date"),
        ("on Monday 10 March at 9am", "Wednesday"),
        ("Friday at midnight", "two days"),
        ("every Monday at 9 starting 5 April until 1 April", "would end before"),
    ],
)
def test_what_could_mean_two_things_or_nothing_is_asked_about(words, question):
    with pytest.raises(UnclearError, match=question):
        settle(read_timing(words), NOW)


@pytest.mark.parametrize(
    "words", ["", "soon", "at 3 or 4", "at 3pm at 4pm", "Friday after lunch", "every 1.5 days", "at 3pm Narnia time"]
)
def test_every_word_is_understood_or_none_is(words):
    assert read_timing(words) is None


WORDS = """at in on every next the to 0 3 12 25 31st 9999 9:75 1.5 pm am half past other Friday May week days hours
years midnight İ for until except times last of month before cst 8am tomorrow"""


@settings(max_examples=600)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join))
def test_any_words_give_a_time_to_come_or_a_question(words):
    timing = read_timing(words) or read_timing("tomorrow")
    days = days_meant(timing, NOW)
    assert not days or days[0] <= days[1]
    try:
        assert settle(timing, NOW).due > NOW
    except UnclearError as question:
        assert "?" in str(question)


@pytest.mark.parametrize("said", ["on Sunday the 21st on the radio", "Sun 21st in town", "Sunday the 21st of March"])
def test_a_weekday_with_its_date_is_that_date_whatever_follows(said):
    assert [f"{day:%m-%d}" for day in days_named(f"I am playing {said}.", NOW)] == ["03-21", "03-21"]
