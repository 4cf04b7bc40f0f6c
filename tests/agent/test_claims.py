"""A reply that claims an action with no receipt."""

import pytest

from companion.model.prompting import prompt_file

UNDONE = prompt_file("turn")["undone"]
CLAIM = "I have set that for you."
NOT_DONE = "nothing was changed"


@pytest.fixture(autouse=True)
def boasting(model):
    model.script["chat"] = f"Of course. {model.reads(CLAIM, claims='Action')} Anything else?"


def test_after_a_request_a_claim_is_never_shown_stored_or_seen_again(companion, model):
    pieces = []
    reply = companion.say(model.reads("Text Dana that I am late", requests="cannot"), pieces.append)
    assert "".join(pieces) == reply.text == companion.history()[-1].text
    assert reply.text.startswith("Of course.") and NOT_DONE in reply.text and CLAIM not in reply.text
    companion.say("Oh")
    assert CLAIM not in repr(model.chats[-1])


def test_in_plain_talk_a_claim_that_was_streamed_is_taken_back(companion):
    pieces = []
    reply = companion.say("I must not miss the bank.", pieces.append)
    assert NOT_DONE in pieces[-1] and "I was about to say that I had done something." in reply.text
    assert (CLAIM in reply.text, "Anything else" in reply.text, reply.receipts) == (False, False, ())


def test_the_model_can_clear_a_sentence_that_only_looks_like_a_claim(companion, model):
    model.reads(CLAIM, claims=["Talk", "Action"])
    assert companion.say("Tell me a story").text == model.script["chat"]


@pytest.mark.parametrize(("answer", "reminders"), [("yes", ["the bank"]), ("no", [])])
def test_what_a_tool_could_really_do_is_offered(companion, model, answer, reminders):
    message = model.calls("I must not miss the bank at 3pm.", 'set_reminder(what="the bank", when="at 3pm")')
    model.reads(message, requests="talk")
    model.reads(CLAIM, requests="set_reminder")
    reply = companion.say(message)
    assert ([one.status for one in reply.receipts], companion.reminders()) == (["needs consent"], [])
    assert CLAIM not in reply.text
    companion.say(answer)
    assert [one.text for one in companion.reminders()] == reminders


def test_a_claim_beside_a_receipt_is_dropped(companion, model):
    reply = companion.say(f"My knee has been sore all week. {model.reminder('at 3pm', 'stretch')}")
    assert (len(reply.actions), reply.words) == (1, "Of course.")


def test_a_claim_just_after_a_change_gives_way_to_what_was_really_done(companion, model):
    companion.say(model.reminder("at 3pm", "stretch"))
    model.script["chat"] = CLAIM
    reply = companion.say("The dentist has moved too")
    assert ("stretch" in reply.words, CLAIM in reply.text, reply.receipts) == (True, False, ())


def test_a_message_that_assumes_a_task_is_put_right_and_its_reply_held_back(companion, model):
    pieces = []
    companion.say(model.reads("Thanks for paying the gas bill", assumptions="Yes"), pieces.append)
    assert (UNDONE in model.last_turn, CLAIM in "".join(pieces)) == (True, False)


@pytest.mark.parametrize(("first", "told"), [("cannot", True), ("talk", False)])
def test_a_short_message_after_a_request_that_was_not_met_is_taken_to_assume_it(companion, model, first, told):
    companion.say(model.reads("Get me a seat on the early train", requests=first))
    companion.say("Which carriage?")
    assert (UNDONE in model.last_turn) == told


def test_thanks_for_what_was_really_done_are_not_put_right(companion, model):
    companion.say(model.reminder("at 3pm", "stretch"))
    companion.say(model.reads("Thanks for sorting that", assumptions="Yes"))
    assert UNDONE not in model.last_turn
