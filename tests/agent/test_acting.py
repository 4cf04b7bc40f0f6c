"""From a message to what is done: several requests, questions, consent, retry, undo and the trace."""

import threading
from datetime import timedelta

import pytest
from fakes import is_told

from companion import InputError, ModelError
from companion.config import change_setting

EGGS = "Put eggs on the shopping list", 'add_items(list="shopping", items=["eggs"])'
NO_TIME = "Remind me to call Mum", 'set_reminder(what="call Mum", when="")'


def statuses(reply):
    return [action.status for action in reply.receipts]


def test_plain_talk_never_waits_for_a_choice_of_tool(companion, model):
    assert companion.say("Sunsets always remind me to slow down.").receipts == ()
    assert [prompt.name for prompt in model.prompts] == ["chat"]


def test_the_model_can_overrule_the_shortlist(companion, model):
    reply = companion.say(model.reads("Can you make me a timer app?", requests=["alarm", "talk"]))
    assert (reply.text, companion.reminders()) == ("I see.", [])
    assert [prompt.name for prompt in model.prompts] == ["reminders", "chat"]


def test_a_receipt_is_the_whole_reply_and_is_read_back_after_a_restart(companion, model, reopen):
    pieces = []
    reply = companion.say(model.calls(*EGGS), pieces.append)
    (action,) = reply.actions
    assert (action.tool, action.arguments, action.ok) == ("add_items", {"list": "shopping", "items": ["eggs"]}, True)
    assert (reply.text, "".join(pieces), reply.words, model.chats) == (action.receipt, action.receipt, "", [])
    assert reopen().reply(reply.id) == reply


def test_talk_beside_a_request_is_answered_and_the_receipt_is_not_its_own_turn(companion, model):
    request = model.calls(*EGGS)
    pieces, actions = [], []
    reply = companion.say(f"My knee has been sore all week. {request}", pieces.append, on_action=actions.append)
    assert ("".join(pieces), reply.words, tuple(actions)) == ("I see.", "I see.", reply.actions)
    assert is_told(model.chats[-1], "receipt")
    companion.say("Thanks")
    assert [text for role, text in model.chats[-1].messages if role == "assistant"] == ["I see."]


def test_a_request_at_the_end_of_a_long_message_is_done(companion, model):
    companion.say("It rained and rained. " * 200 + model.calls(*EGGS))
    assert companion.lists() == {"shopping": ["eggs"]}


def test_one_message_may_hold_several_requests(companion, ask):
    reply = ask(
        "Remind me at 2pm to call Ann and at 5pm to collect the parcel, and put eggs on the shopping list",
        'set_reminder(what="call Ann", when="at 2pm")',
        'set_reminder(what="collect the parcel", when="at 5pm")',
        EGGS[1],
    )
    assert (statuses(reply), companion.lists()) == (["done"] * 3, {"shopping": ["eggs"]})
    assert [(one.due.hour, one.text) for one in companion.reminders()] == [(14, "call Ann"), (17, "collect the parcel")]


def test_one_request_read_two_ways_is_done_once(companion, ask):
    reply = ask(
        "Could you please remind me tomorrow at 9 to buy some eggs",
        'set_reminder(what="buy some eggs", when="tomorrow at 9")',
        EGGS[1],
    )
    assert len(reply.actions) == 1


def test_stopping_leaves_the_later_requests_undone(companion, model):
    stop = threading.Event()
    message = model.calls("Add eggs, and to do: tax", EGGS[1], 'add_items(list="to do", items=["tax"])')
    companion.say(message, stop=stop, on_action=lambda _: stop.set())
    assert companion.lists() == {"shopping": ["eggs"]}


def test_the_model_picks_the_detail_out_of_a_chatty_answer(companion, ask, model):
    ask(*NO_TIME)
    model.calls(f"{NO_TIME[0]}, for Mum let's say 4pm then", 'set_reminder(what="call Mum", when="4pm")')
    companion.say(model.reads("for Mum let's say 4pm then", answers="Answer"))
    assert [(one.due.hour, one.text) for one in companion.reminders()] == [(16, "call Mum")]


def test_a_new_request_with_a_time_in_it_does_not_answer_an_open_question(companion, ask, model):
    ask(*NO_TIME)
    companion.say(model.reads(model.reminder("at 4pm", "ring the bank"), answers="Answer"))
    assert [(one.due.hour, one.text) for one in companion.reminders()] == [(16, "ring the bank")]


def test_an_unrelated_reminder_is_not_offered_in_place_of_one_that_does_not_exist(companion, ask, model, encoder):
    companion.say(model.reminder("at 4pm", "drain the pasta"))
    encoder.closeness = lambda _: -5
    reply = ask("Cancel the plumber one", 'cancel_reminder(which="plumber")')
    assert (statuses(reply), "pasta" in reply.text, len(companion.reminders())) == (["failed"], False, 1)


def test_two_questions_are_answered_one_after_the_other(companion, ask, model):
    ask("Remind me to call Mum and to feed Tom", NO_TIME[1], 'set_reminder(what="feed Tom", when="")')
    assert statuses(companion.say(model.reads("at 4pm", answers="Answer"))) == ["done", "needs detail"]
    assert statuses(companion.say(model.reads("at 6pm", answers="Answer"))) == ["done"]
    assert [(one.due.hour, one.text) for one in companion.reminders()] == [(16, "call Mum"), (18, "feed Tom")]


@pytest.mark.parametrize("between", ["other talk", "a refusal", "a new conversation", "two days"])
def test_a_question_lapses(companion, ask, model, clock, between):
    ask(*NO_TIME)
    {
        "other talk": lambda: companion.say("Who wrote Dracula?"),
        "a refusal": lambda: companion.say(model.reads("Oh, never mind", answers="No")),
        "a new conversation": companion.new_conversation,
        "two days": lambda: clock.advance(timedelta(days=2)),
    }[between]()
    assert companion.say(model.reads("at 4pm", answers="Answer")).receipts == ()
    assert companion.reminders() == []


@pytest.mark.parametrize(("answer", "lists"), [("Go on then", {"shopping": ["flour"]}), ("Better not", {})])
def test_words_taken_from_the_last_exchange_need_consent(companion, ask, model, answer, lists):
    model.reads("Go on then", answers="Yes")
    model.reads("Better not", answers="No")
    model.script["chat"] = "You need flour."
    companion.say("What goes into bread?")
    reply = ask(
        "Add that to the shopping list",
        'add_items(list="shopping", items=[])',
        looking_back=['add_items(list="shopping", items=["flour"])'],
    )
    assert (statuses(reply), "flour" in reply.text, companion.lists()) == (["needs consent"], True, {})
    companion.say(answer)
    assert companion.lists() == lists


def test_a_doubtful_yes_is_no_consent(companion, ask, model):
    ask("You may use example.org", 'allow_site(site="example.org")')
    model.script["answer"] = ""
    companion.say(model.reads("Well, maybe", answers=["Yes", "Other"]))
    assert companion.allowed_sites() == []


def test_a_retry_shows_what_was_done_and_does_not_do_it_again(companion, model, clock):
    first = companion.say(model.reminder("in 20 minutes", "stretch"))
    clock.advance(timedelta(minutes=1))
    assert companion.retry().actions == first.actions
    assert len(companion.reminders()) == 1
    companion.undo(first.actions[0].id)
    assert (statuses(companion.retry()), companion.reminders()) == (["undone"], [])


def test_what_was_done_before_the_model_failed_is_not_done_again(companion, model, clock):
    def dead(_):
        raise ModelError("The model process crashed.")

    model.script["chat"] = dead
    with pytest.raises(ModelError):
        companion.say(f"My knee has been sore all week. {model.reminder('in 20 minutes', 'stretch')}")
    model.script["chat"] = "Poor knee."
    clock.advance(timedelta(minutes=1))
    assert (statuses(companion.retry()), len(companion.reminders())) == (["done"], 1)


def test_undo_works_once_and_only_on_a_change(companion, ask):
    (added,), (shown,) = ask(*EGGS).actions, ask("Show my lists", 'show_list(list="")').actions
    assert companion.undo(added.id).status == "undone"
    for number, cause in ((added.id, "undone already"), (shown.id, "no undo"), (99, "no action 99")):
        with pytest.raises(InputError, match=cause):
            companion.undo(number)


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ('add_items(list="shopping", items=["Zebulon"])', "failed"),
        ('set_reminder(what="Zebulon", when="at 5")', "failed"),
        ('rename(name="Zebulon")', "failed"),
        ('forget(about="Zebulon")', "failed"),
        ('read_page(url="zebulon.localhost", about="")', "failed"),
        ('search_memory(about="Zebulon")', "done"),
    ],
)
def test_off_the_record_a_tool_may_only_read_and_leaves_nothing(model, reopen, home, holding, call, status):
    change_setting(home, "chat.trace", True)
    (companion := reopen()).off_the_record = True
    reply = companion.say(model.calls("Zebulon at 5, zebulon.localhost", call))
    assert (statuses(reply), reply.actions[0].id) == ([status], None)
    companion.close()
    assert holding("Zebulon") == []


@pytest.mark.parametrize("kept", [False, True])
def test_the_trace_is_kept_only_if_asked_for(model, reopen, home, holding, kept):
    if kept:
        change_setting(home, "chat.trace", True)
    reply = reopen().say(model.calls(*EGGS))
    assert (EGGS[1] in "\n".join(reply.trace)) == kept
    companion = reopen()
    assert companion.reply(reply.id).trace == reply.trace
    companion.close()
    assert bool(holding("shortlist:")) == kept


@pytest.mark.parametrize(
    ("written", "shown"), [("Son las 09:00 del 4 de enero de 2027.", True), ("Son las 10.", False)]
)
def test_a_receipt_is_retold_in_the_users_language_only_if_its_figures_are_kept(ask, model, written, shown):
    model.script["translate"] = f"Spanish: {written}"
    reply = ask(model.reads("¿Qué hora es?", languages="other"), 'tell_time(zone="")')
    assert ("09:00" in reply.actions[0].receipt, reply.words) == (True, written if shown else "")


def test_two_requests_that_share_a_word_are_both_done(companion, ask):
    ask(
        "Remind me at 5 to call Ann and put a card for Ann on the shopping list",
        'set_reminder(what="call Ann", when="at 5")',
        'add_items(list="shopping", items=["a card for Ann"])',
    )
    assert (len(companion.reminders()), companion.lists()) == (1, {"shopping": ["a card for Ann"]})


def test_a_short_request_after_a_comma_is_done_too(companion, model):
    message = model.calls(
        "Remind me at 5 to nap, show my lists", 'set_reminder(what="nap", when="at 5")', 'show_list(list="")'
    )
    model.reads("show my lists", requests="show_list")
    assert {action.tool for action in companion.say(message).actions} == {"set_reminder", "show_list"}


def test_the_figures_of_a_sum_are_not_a_time_left_over(ask):
    reply = ask(
        "Remind me at 5 to pay the builder and tell me what 12.5 times 40 is",
        'set_reminder(what="pay the builder", when="at 5")',
        'calculate(sum="12.5 * 40")',
    )
    assert statuses(reply) == ["done", "done"]
