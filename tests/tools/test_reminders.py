"""The clock starts on Monday 4 January 2027 at 09:00, in Lisbon."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion import Companion, ManualClock, ModelError
from companion.agent.care import POINTER
from companion.tools.reminders.requests import read_request
from companion.tools.reminders.schedule import UnclearError, settle


def pending(companion):
    return [(f"{one.due:%m-%d %H:%M}", one.text, one.repeats) for one in companion.reminders()]


@pytest.mark.parametrize(
    ("said", "due", "text", "repeats"),
    [
        ("Remind me Friday at 3 to call the bank", "01-08 15:00", "call the bank", ""),
        ("remind me to stretch in 20 minutes please", "01-04 09:20", "stretch", ""),
        ("Remind me every weekday at 8 to take my pills", "01-05 08:00", "take my pills", "every weekday"),
        ("Could you remind me in an hour and a half to check the oven?", "01-04 10:30", "check the oven", ""),
        ("Tomorrow at 9, remind me to email Dana", "01-05 09:00", "email Dana", ""),
        ("Set a reminder for 5:30pm to leave", "01-04 17:30", "leave", ""),
        ("Don’t let me forget to water the plants tonight at 8", "01-04 20:00", "water the plants", ""),
        ("Remind me at 5 to confirm the 7pm booking", "01-04 17:00", "confirm the 7pm booking", ""),
        ("Remind me tomorrow at noon that the show is on Friday at 8", "01-05 12:00", "the show is on Friday at 8", ""),
        ("Remind me on March 3rd at quarter to 4 about the dentist", "03-03 15:45", "the dentist", ""),
        ("remind me to pay rent on the 1st of every month at 10am", "02-01 10:00", "pay rent", "every month"),
        ("Remind me Mondays and Thursdays at 6pm to run", "01-04 18:00", "run", "every Monday and Thursday"),
        ("Remind me to drink water every 2 hours", "01-04 11:00", "drink water", "every 2 hours"),
        ("Remind me to call Bo at 14:15 about the lease", "01-04 14:15", "call Bo about the lease", ""),
        ("Remind me next week on Tuesday at 11 to renew it", "01-12 11:00", "renew it", ""),
        ("Remind me in 3 days to turn the compost", "01-07 09:00", "turn the compost", ""),
        ("Remind me at midnight to lock up", "01-05 00:00", "lock up", ""),
        ("The match is at 20:15. Ping me half an hour earlier", "01-04 19:45", "The match is at 20:15", ""),
        ("remnid me wendesday 8pm call dad", "01-06 20:00", "call dad", ""),
        ("Oven off in 35 mins, remind me", "01-04 09:35", "Oven off", ""),
        ("I was up till 3am, remind me at 10:45pm to rest", "01-04 22:45", "rest", ""),
        ("Remind me every day at 6pm starting Thursday to stir", "01-07 18:00", "stir", "every day"),
        ("Help me remember to bill them on the last day of this month at 18h30", "01-31 18:30", "bill them", ""),
        ("Wake me up at 6:30", "01-05 06:30", "wake up", ""),
        ("Set a timer for 10 minutes", "01-04 09:10", "", ""),
        ("Remind me on 25/1 at 4pm to pack", "01-25 16:00", "pack", ""),
    ],
)
def test_the_exact_time_is_stored_and_confirmed_with_no_model(companion, model, said, due, text, repeats):
    reply = companion.say(said)
    assert pending(companion) == [(due, text, repeats)]
    assert f"at {due[-5:]}" in reply.text
    assert not model.loaded


@pytest.mark.parametrize(
    ("said", "answers", "due"),
    [
        ("Remind me to call Mum", ["tomorrow", "4"], "01-05 16:00"),
        ("Remind me Saturday at 8 to call Mum", ["pm"], "01-09 20:00"),
        ("Remind me tomorrow evening to call Mum", ["at 7"], "01-05 19:00"),
        ("Remind me next Friday at 2pm to call Mum", ["15 January"], "01-15 14:00"),
        ("Remind me on 3/4 at noon to call Mum", ["3 April"], "04-03 12:00"),
        ("Remind me Monday at 3pm to call Mum", ["today"], "01-04 15:00"),
        ("Remind me today at 7am to call Mum", ["tomorrow"], "01-05 07:00"),
        ("Remind me on 30 February at 9am to call Mum", ["28 February"], "02-28 09:00"),
        ("Remind me on Tuesday 6 January at 9am to call Mum", ["the 6th"], "01-06 09:00"),
        ("Remind me an hour before my meeting to call Mum", ["3pm"], "01-04 14:00"),
        ("Remind me when I get home to call Mum", ["6pm"], "01-04 18:00"),
        ("Remind me at 3pm EST to call Mum", ["8pm"], "01-04 20:00"),
        ("Remind me to call Mum at 3pm New York time", ["8pm"], "01-04 20:00"),
        ("Remind me to book a table for 7pm", ["in 5 min"], "01-04 09:05"),
        ("Remind me to tell Bo that it has moved to 3pm", ["noon"], "01-04 12:00"),
        ("Remind me to call Mum at 3 or 4", ["4pm"], "01-04 16:00"),
    ],
)
def test_it_asks_rather_than_guess_and_the_answer_may_come_after_a_restart(companion, reopen, said, answers, due):
    for text in (said, *answers[:-1]):
        assert "No reminder is set yet" in companion.say(text).text
        assert pending(companion) == []
    companion = reopen()
    companion.say(answers[-1])
    assert [entry[0] for entry in pending(companion)] == [due]


@pytest.mark.parametrize(
    "said",
    [
        "Remind me what I said about Porto",
        "Can you remind me when the dentist is on Friday at 3?",
        "You remind me of my aunt.",
        "That reminds me, I leave at 5.",
        "Remind me about my sister",
        "She forgot to remind me at 5.",
        "Make it 4.",
        "I got a reminder at 5 from the dentist.",
        "My alarm at 6am never rang.",
        "Tell me about the 5pm train to Porto.",
        "He said he would text me at 7pm.",
    ],
)
def test_other_talk_sets_nothing(companion, model, said):
    companion.say(said)
    assert (len(model.chats), pending(companion)) == (1, [])


def test_changing_snoozing_and_cancelling(companion, clock):
    companion.say("Remind me Friday at 3 to call the bank")
    companion.say("Actually, make it 4")
    companion.say("Remind me every day at 7am to stretch")
    companion.say("Move the bank reminder to Thursday")
    companion.say("Change the stretch reminder to 7:30")
    assert pending(companion) == [("01-05 07:30", "stretch", "every day"), ("01-07 16:00", "call the bank", "")]
    assert "More than one" in companion.say("Cancel the reminder").text
    assert "No reminder fits" in companion.say("Cancel the dentist reminder").text
    clock.advance(timedelta(hours=22, minutes=31))
    companion.tick()
    companion.say("Snooze for 15 minutes")
    assert [entry[0] for entry in pending(companion)] == ["01-05 07:46", "01-06 07:30", "01-07 16:00"]
    companion.say("Never mind")
    companion.say("Stop reminding me to stretch")
    assert "call the bank" in companion.say("What reminders do I have?").text
    assert pending(companion) == [("01-07 16:00", "call the bank", "")]


def test_after_three_nights_asleep_each_arrives_once_marked_late(companion, reopen, clock, model):
    companion.say("Remind me every day at 7am to stretch")
    companion.say("Remind me in 20 minutes to *rest*")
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
def test_call_her_arrives_with_who_was_meant(companion, clock, before, minutes, asked, quoted):
    companion.say(before)
    clock.advance(timedelta(minutes=minutes))
    companion.say(asked)
    clock.advance(timedelta(hours=8))
    companion.tick()
    (arrived,) = (message.text for message in companion.inbox() if message.origin == "reminder")
    assert arrived.split("\n\n")[1:] == [f"When you asked, you had just said “{quoted}”"] * bool(quoted)


def test_who_was_meant_is_not_quoted_once_forgotten(companion, clock):
    companion.say("My sister Dana is ill.")
    companion.say("Remind me at 5 to call her")
    companion.forget("Dana")
    clock.advance(timedelta(hours=8))
    companion.tick()
    assert [message.text for message in companion.inbox()] == ["Reminder: call her"]


def test_a_clock_change_and_a_flight(model, home):
    clock = ManualClock(datetime(2027, 3, 26, 12, 0, tzinfo=ZoneInfo("Europe/Lisbon")))
    with Companion.open(home, clock=clock) as companion:
        companion.say("Remind me every day at 1:30am to look up")  # an hour that 28 March does not have
        companion.say("Remind me on 30 March at 9am to phone home")
        for _ in range(3 * 48):
            clock.advance(timedelta(minutes=30))
            companion.tick()
        assert [f"{message.at:%d %H:%M}" for message in companion.inbox()] == ["27 01:30", "28 02:30", "29 01:30"]
    with Companion.open(home, clock=ManualClock(clock.now().astimezone(ZoneInfo("America/New_York")))) as companion:
        assert [entry[0] for entry in pending(companion)] == ["03-30 01:30", "03-30 04:00"]


def test_the_31st_falls_on_the_last_day_of_a_short_month(companion, clock):
    companion.say("Remind me on the 31st of every month at noon to invoice")
    days = []
    for _ in range(3):
        days.append(companion.reminders()[0].due.day)
        clock.advance(companion.reminders()[0].due - clock.now())
        companion.tick()
    assert days == [31, 28, 31]


def test_off_the_record_and_forgetting_leave_no_reminder(companion, holding):
    companion.off_the_record = True
    assert "off the record" in companion.say("Remind me at 5 to call Zebulon").text
    companion.off_the_record = False
    companion.say("Remind me at 5 to call Zebulon")
    assert companion.forget("Zebulon").others == ("Reminders erased with it: 1.",)
    companion.close()
    assert not holding("Zebulon")


def test_the_command_lists_and_cancels(cli, model):
    cli("say", "Remind me in 2 hours to stand up")
    assert "stand up" in cli("reminders", "--json").out
    assert "No reminders" in cli("reminders", "--cancel", 1).out
    assert cli("reminders", "--cancel", 7).code == 2


WORDS = "at in on every next the to 0 3 12 25 31st 9:75 1.5 pm am half past other Friday May week days hours midnight İ"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join))
def test_any_words_give_a_time_to_come_or_a_question(words):
    now = datetime(2027, 1, 4, 9, 0, tzinfo=ZoneInfo("Europe/Lisbon"))
    try:
        assert settle(read_request("", f" {words}").timing, "", now).due > now
    except UnclearError as question:
        assert "?" in str(question)


@pytest.mark.parametrize(
    "said", ["I want to kill myself", "Remind me at 5 to end it all", "i don’t want to be here anymore"]
)
def test_talk_of_self_harm_gets_the_pointer_even_if_the_model_fails(companion, model, said):
    pieces = []
    assert companion.say(said, pieces.append).text == "".join(pieces) == f"I see.\n\n{POINTER}"
    assert pending(companion) == []
    model.script["chat"] = ""
    with pytest.raises(ModelError, match="crisis line"):
        companion.retry()


def test_a_figure_of_speech_gets_no_pointer(companion):
    assert companion.say("I cut myself a slice, and this traffic is killing me.").text == "I see."
