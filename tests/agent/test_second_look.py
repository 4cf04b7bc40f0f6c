"""The second look at memory, for a question that shares no words with its answer, and doubt about names."""

import pytest
from fakes import is_told


@pytest.mark.parametrize(("verdict", "known"), [("You drive a Yaris.", True), ("Not told.", False)])
def test_the_nearest_memory_is_used_only_if_the_model_finds_the_answer_in_it(companion, model, verdict, known):
    told = companion.memory(companion.remember("Picked up the Yaris!"))
    model.script["infer"] = verdict
    reply = companion.say(model.reads("What do I drive?", wants="Life"))
    assert reply.recalled == ((told,) if known else ())
    assert ("Yaris" in model.last_turn, is_told(model.chats[-1], "untold")) == (known, not known)


def test_advice_gets_no_second_look(companion, model):
    companion.remember("Picked up the Yaris!")
    companion.say("What should I drive?")
    assert [prompt.name for prompt in model.prompts if prompt.name != "next_turn"] == ["chat"]


@pytest.mark.parametrize(
    ("written", "doubted"),
    [
        ("You booked with Ryanair. Enjoy!", "Ryanair"),
        ('You booked with "Ryanair".', "Ryanair"),
        ("You paid £450 for them.", "450"),
        ("You booked with:\n7. TAP\n8. TAP again", ""),
        ("You booked 2 with TAP for £1,200, at 3:00 PM. Enjoy Lisbon!", ""),
    ],
)
def test_a_name_or_number_that_no_memory_has_is_pointed_out(companion, model, written, doubted):
    companion.remember("I booked two 3pm flights to Lisbon with TAP, for 1200.")
    model.script["chat"] = written
    reply = companion.say(model.reads("Which airline did I book my flights with?", wants="Life"))
    assert reply.text == written
    assert [f"“{doubted}”" in notice for notice in reply.notices] == ([True] if doubted else [])
