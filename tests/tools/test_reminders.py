"""Asking for reminders. The clock starts on Monday 4 January 2027 at 09:00, in Lisbon."""

from datetime import timedelta

import pytest

from companion import InputError

STRETCH, BANK = ("01-05 07:00", "stretch", "every day"), ("01-08 15:00", "call the bank", "")


def pending(companion):
    return [(f"{one.due:%m-%d %H:%M}", one.text, one.repeats) for one in companion.reminders()]


@pytest.fixture
def two(companion, model):
    companion.say(model.reminder("every day at 7am", "stretch"))
    companion.say(model.reminder("Friday at 3", "call the bank"))
    return companion


@pytest.mark.parametrize(
    ("said", "call", "due", "text"),
    [
        (
            "Remind me at 5 to practise minuets",
            'set_reminder(what="practise minuets", when="at 5")',
            "01-04 17:00",
            "practise minuets",
        ),
        (
            "At 5, confirm the 7pm booking",
            'set_reminder(what="confirm the 7pm booking", when="At 5")',
            "01-04 17:00",
            "confirm the 7pm booking",
        ),
        ("Remind me at 3pm EST to ring", 'set_reminder(what="ring", when="at 3pm EST")', "01-04 20:00", "ring"),
        ("Wake me at 6:30", 'alarm(what="", when="at 6:30")', "01-05 06:30", ""),
        ("Pasta timer for 10 minutes", 'alarm(what="Pasta", when="for 10 minutes")', "01-04 09:10", "Pasta"),
    ],
)
def test_the_exact_time_is_stored_and_confirmed_by_code(companion, ask, model, said, call, due, text):
    assert f"at {due[-5:]}" in ask(said, call).text
    assert (pending(companion), model.chats) == ([(due, text, "")], [])


def test_asking_twice_sets_it_once(two, model):
    two.say(model.reminder("Friday at 3", "call the bank"))
    assert pending(two) == [STRETCH, BANK]


@pytest.mark.parametrize(
    ("when", "answers", "due"),
    [
        ("", ["tomorrow", "4"], "01-05 16:00"),
        ("Saturday at 8", ["pm"], "01-09 20:00"),
        ("tomorrow evening", ["at 7"], "01-05 19:00"),
        ("next Friday at 2pm", ["15 January"], "01-15 14:00"),
        ("on 3/4 at noon", ["3 April"], "04-03 12:00"),
        ("Monday at 3pm", ["today"], "01-04 15:00"),
        ("today at 7am", ["tomorrow"], "01-05 07:00"),
        ("on 30 February at 9am", ["28 February"], "02-28 09:00"),
        ("on Tuesday 6 January at 9am", ["the 6th"], "01-06 09:00"),
        ("an hour before", ["3pm"], "01-04 14:00"),
        ("when I get home", ["6pm"], "01-04 18:00"),
        ("at 3 or 4", ["4pm"], "01-04 16:00"),
    ],
)
def test_it_asks_rather_than_guess_and_the_answer_may_come_after_a_restart(
    companion, model, reopen, when, answers, due
):
    answers = [model.reads(text, answers="Answer") for text in answers]
    for text in (model.reminder(when, "call Mum"), *answers[:-1]):
        assert "No reminder is set yet" in companion.say(text).text
        assert pending(companion) == []
    companion = reopen()
    companion.say(answers[-1])
    assert pending(companion) == [(due, "call Mum", "")]


@pytest.mark.parametrize(
    ("said", "what"),
    [
        ("Remind me on Friday to pay at 4pm", "pay"),
        ("Remind me to pay on Friday at 4pm", "pay on Friday"),
        ("Remind me to pay every week at 4pm", "pay every week"),
        ("Remind me 17 to pay at 4pm", "pay"),
    ],
)
def test_a_word_of_time_that_the_call_left_out_is_asked_about(companion, ask, said, what):
    (question,) = ask(said, f'set_reminder(what="{what}", when="at 4pm")').receipts
    assert (question.is_question, pending(companion)) == (True, [])


@pytest.mark.parametrize(("answer", "due"), [("yes", ["01-04 16:00"]), ("no", []), ("Friday at 4pm", ["01-08 16:00"])])
def test_a_doubtful_time_can_be_confirmed_refused_or_put_right(companion, ask, model, answer, due):
    ask("Remind me on Friday to pay at 4pm", 'set_reminder(what="pay", when="at 4pm")')
    model.reads("Friday at 4pm", answers="Answer")
    companion.say(answer)
    assert [entry[0] for entry in pending(companion)] == due


@pytest.mark.parametrize(
    ("reworded", "certainty", "status"),
    [
        ("tomorrow at 9", 1.0, "done"),
        ("tomorrow at 9", 0.01, "needs consent"),
        ("tomorrow at 10", 1.0, "needs consent"),
        ("at cockcrow", 1.0, "needs detail"),
        ("none", 1.0, "needs detail"),
    ],
)
def test_the_model_rewords_a_time_that_the_grammar_cannot_read(companion, ask, model, reworded, certainty, status):
    model.script["time"], model.certainty = reworded, certainty
    message = model.reads("recuérdame mañana a las 9 llamar", languages="other")
    assert ask(message, 'set_reminder(what="llamar", when="mañana a las 9")').receipts[0].status == status
    assert pending(companion) == ([("01-05 09:00", "llamar", "")] if status == "done" else [])


@pytest.mark.parametrize(
    ("call", "after"),
    [
        ('set_reminder(what="eat", when="at noon")', [("01-04 12:00", "eat", ""), STRETCH, BANK]),
        ('alarm(what="", when="5 minutes")', [("01-04 09:05", "", ""), STRETCH, BANK]),
        ('move_reminder(which="", to="4")', [STRETCH, ("01-08 16:00", *BANK[1:])]),
        ('move_reminder(which="bank", to="Thursday")', [STRETCH, ("01-07 15:00", *BANK[1:])]),
        ('move_reminder(which="bank", to="an hour earlier")', [STRETCH, ("01-08 14:00", *BANK[1:])]),
        ('move_reminder(which="stretch", to="7:30")', [("01-05 07:30", *STRETCH[1:]), BANK]),
        ('delay_reminder(which="bank", by="20 minutes")', [STRETCH, ("01-08 15:20", *BANK[1:])]),
        (
            'delay_reminder(which="stretch", by="")',
            [("01-05 07:10", "stretch", ""), ("01-06 07:00", *STRETCH[1:]), BANK],
        ),
        ('skip_reminder(which="stretch", when="")', [("01-06 07:00", *STRETCH[1:]), BANK]),
        ('skip_reminder(which="", when="tomorrow")', [("01-06 07:00", *STRETCH[1:]), BANK]),
        ('skip_reminder(which="bank", when="")', [STRETCH]),
        ('cancel_reminder(which="stretch")', [BANK]),
        ('cancel_reminder(which="at 3pm")', [STRETCH]),
        ('clear_reminders(which="")', []),
    ],
)
def test_each_change_and_its_undo(two, ask, call, after):
    (action,) = ask("Do this for me", call).actions
    assert pending(two) == after
    two.undo(action.id)
    assert pending(two) == [STRETCH, BANK]


def test_skipping_a_later_day_leaves_the_rest_of_the_series(two, ask, clock):
    ask("Don't remind me this Wednesday", 'skip_reminder(which="", when="this Wednesday")')
    assert pending(two) == [STRETCH, BANK]
    clock.advance(timedelta(days=1))
    two.tick()
    assert pending(two) == [("01-07 07:00", *STRETCH[1:]), BANK]


def test_snoozing_one_that_has_gone_off_leaves_its_series(two, ask, clock):
    clock.advance(timedelta(hours=22, minutes=1))
    two.tick()
    ask("Snooze for 15 minutes", 'delay_reminder(which="", by="for 15 minutes")')
    assert [entry[0] for entry in pending(two)] == ["01-05 07:16", "01-06 07:00", "01-08 15:00"]


def test_it_asks_which_one_is_meant(two, ask, model, clock):
    clock.advance(timedelta(hours=5))
    assert "Which one" in ask("Cancel the reminder", 'cancel_reminder(which="")').text
    assert pending(two) == [STRETCH, BANK]
    two.say(model.reads("the bank", answers="Answer"))
    assert pending(two) == [STRETCH]


def test_words_that_fit_no_reminder_change_none_without_a_yes(two, ask):
    assert not ask("Clear the dentist ones", 'clear_reminders(which="dentist")').actions[0].ok
    (question,) = ask("Cancel the dentist one", 'cancel_reminder(which="dentist")').receipts
    assert pending(two) == [STRETCH, BANK]
    two.say("yes")
    assert [entry[1] in question.receipt for entry in pending(two)] == [False]


@pytest.mark.parametrize(("when", "shown"), [("", ["stretch", "bank"]), ("tomorrow", ["stretch"])])
def test_listing(two, ask, when, shown):
    text = ask(f"My reminders {when}?", f'list_reminders(when="{when}")').text
    assert [word for word in ("stretch", "bank") if word in text] == shown


def test_a_timer_is_listed_with_the_time_left(ask, clock):
    assert ask("Any timers?", 'list_reminders(when="")').text == "You have no reminders."
    ask("Timer for 10 minutes", 'alarm(what="", when="for 10 minutes")')
    clock.advance(timedelta(seconds=90))
    assert "8 min 30 s" in ask("Any timers?", 'list_reminders(when="")').text


def test_by_hand(companion, clock):
    saturday = clock.now() + timedelta(days=5)
    number = companion.add_reminder("post", saturday, "weekday").id
    assert pending(companion) == [("01-11 09:00", "post", "every weekday")]
    companion.edit_reminder(number, text="post it", due=saturday + timedelta(days=3, hours=1))
    assert pending(companion) == [("01-12 10:00", "post it", "every weekday")]
    for due, every, cause in ((clock.now(), "", "has passed"), (saturday, "aeon", "aeon")):
        with pytest.raises(InputError, match=cause):
            companion.add_reminder("post", due, every)


def test_forgetting_leaves_no_reminder(companion, model, holding):
    companion.say(model.reminder("at 5", "call Zebulon"))
    assert companion.forget("Zebulon").others == ("Reminders erased with it: 1.", "Receipts erased with it: 1.")
    companion.close()
    assert not holding("Zebulon")


def test_tomorrow_is_counted_from_the_request_and_not_from_a_late_answer(companion, model, clock):
    clock.advance(timedelta(hours=13))
    companion.say(model.reminder("tomorrow", "call the bank"))
    clock.advance(timedelta(hours=10))
    companion.say(model.reads("4pm", answers="Answer"))
    assert pending(companion) == [("01-05 16:00", "call the bank", "")]


@pytest.mark.parametrize(
    ("said", "when", "reworded", "due"),
    [
        ("le 9 à 5h", "le 9 à 5h", {"le 9 à 5h": "on the 9th at 5"}, []),
        ("le 9 à 11h45", "le 9 à 11h45", {"le 9 à 11h45": "on the 9th at 11:45"}, ["01-09 11:45"]),
        ("vers 15 heures", "vers 15 heures", {"vers 15 heures": "around 3 pm"}, ["01-04 15:00"]),
        ("vers 15 heures", "vers 15 heures", {"vers 15 heures": "around 4 pm"}, []),
        ("demain à midi", "à midi", {"à midi": "at noon", "rappelle-moi demain": "tomorrow"}, []),
    ],
)
def test_a_translated_time_is_held_to_the_users_words(companion, model, ask, said, when, reworded, due):
    model.script["time"] = lambda prompt: reworded.get(prompt.messages[-1].text, "none")
    ask(
        model.reads(f"rappelle-moi {said} le loyer", languages="other"), f'set_reminder(what="le loyer", when="{when}")'
    )
    assert [one[0] for one in pending(companion)] == due


@pytest.mark.parametrize(("message", "due"), [("snooze 10", "01-05 07:11"), ("snooze until 10", "01-05 10:00")])
def test_a_bare_figure_snoozes_for_minutes(two, ask, clock, message, due):
    clock.advance(timedelta(hours=22, minutes=1))
    two.tick()
    ask(message, 'delay_reminder(which="", by="10")')
    assert pending(two)[0][0] == due


def test_a_lead_time_that_the_model_took_for_the_task_moves_the_time(companion, ask):
    ask("It is Friday 10:30, remind me an hour before", 'set_reminder(what="an hour before", when="Friday 10:30")')
    assert [(f"{one.due:%a %H:%M}", one.text) for one in companion.reminders()] == [("Fri 09:30", "")]


def test_the_model_sees_the_reminder_that_a_message_answers(two, model, clock):
    clock.advance(timedelta(hours=22, minutes=1))
    two.tick()
    two.say("done")
    assert 'The app told me: "Reminder: stretch' in model.last_turn
