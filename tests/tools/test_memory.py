"""Searching, correcting and forgetting, when asked in chat."""

import pytest

from companion.config import change_setting


def test_what_a_search_finds_is_shown_and_given_to_the_model(companion, ask, model):
    companion.remember("My sister Dana moved to Porto.")
    companion.remember("I took up rowing.")
    reply = ask("What did I say about Dana?", 'search_memory(about="Dana")')
    assert [memory.text for memory in reply.recalled] == ["My sister Dana moved to Porto."]
    assert ("Porto" in model.last_turn, reply.words) == (True, "I see.")
    assert "found nothing" in ask("And about trombones?", 'search_memory(about="trombones")').text


def test_a_search_with_no_subject_gives_what_they_told_and_not_what_they_asked(companion, ask, model):
    for text in ("I work at Norvik.", "How do I boil an egg?", model.reminder("at 5pm", "leave")):
        companion.say(text)
    reply = ask("Tell me all you know of me", 'search_memory(about="")')
    assert [memory.text for memory in reply.recalled] == ["I work at Norvik."]


@pytest.mark.parametrize(("answer", "town"), [("yes", "Braga"), ("no", "Porto")])
def test_a_correction_is_shown_first(companion, ask, answer, town):
    companion.remember("My sister lives in Porto. She is a vet.")
    reply = ask("Not Porto, it is Braga", 'correct_memory(wrong="Porto", right="Braga")')
    assert "My sister lives in Braga." in reply.text and reply.actions == ()
    companion.say(answer)
    assert companion.recall("sister vet", k=1)[0].text == f"My sister lives in {town}. She is a vet."


@pytest.mark.parametrize("about", ["", "2300", "what I owe"])
def test_it_shows_what_will_go_and_on_yes_erases_every_byte(model, reopen, home, holding, about):
    change_setting(home, "chat.trace", True)
    companion = reopen()
    companion.say("I took up rowing.")
    companion.say("i owe 2300 on my Quixlor card")
    reply = companion.say(model.calls(f"actually forget {about}", f'forget(about="{about}")'))
    assert "i owe 2300 on my Quixlor card" in reply.text and "rowing" not in reply.text
    assert companion.recall("Quixlor", k=1)[0].text == "i owe 2300 on my Quixlor card"
    (action,) = companion.say("yes").actions
    assert (action.ok, action.can_undo) == (True, False)
    companion.say("Hello")
    assert "Quixlor" not in repr(model.chats[-1])
    companion.close()
    assert holding("Quixlor") == [] and holding("rowing")


@pytest.mark.parametrize("answers", [["no", "yes"], ["What is the capital of Peru?", "yes"]])
def test_without_a_yes_as_the_next_message_nothing_is_erased(companion, ask, answers):
    told = companion.remember("I owe 2300.")
    ask("Forget the 2300", 'forget(about="2300")')
    assert [companion.say(text).actions for text in answers] == [(), ()]
    assert companion.memory(told).status == "current"


@pytest.mark.parametrize("call", ['forget(about="trombones")', 'correct_memory(wrong="trombones", right="tubas")'])
def test_with_nothing_to_change_it_says_so(ask, call):
    assert [action.status for action in ask("About trombones, or tubas", call).receipts] == ["failed"]


def test_with_memory_turned_off_it_has_no_such_tools(model, reopen, home):
    change_setting(home, "life.off", ["memory"])
    companion = reopen()
    assert not {"search_memory", "forget", "plans"} & companion.tools().keys()
    assert companion.say(model.calls("Forget that", 'forget(about="")')).text == "I see."
