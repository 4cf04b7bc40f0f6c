"""The second look at memory, for a question that shares no words with its answer, and doubt about names."""

from datetime import timedelta

import pytest
from fakes import is_told


@pytest.mark.parametrize(("verdict", "known"), [("You drive a Yaris.", True), ("Not told.", False)])
def test_the_nearest_memory_is_used_only_if_the_model_finds_the_answer_in_it(companion, model, verdict, known):
    told = companion.memory(companion.remember("Picked up the Yaris!"))
    model.script["infer"] = verdict
    reply = companion.say(model.reads("What do I drive?", wants="Life"))
    assert reply.recalled == ((told,) if known else ())
    assert reply.text == ("You drive a Yaris." if known else "I see.")
    assert [is_told(prompt, "untold") for prompt in model.chats] == ([] if known else [True])


@pytest.mark.parametrize("case", ["more talk", "a standing wish", "a date"])
def test_the_conversation_answers_where_the_second_look_would_lack_something(companion, model, case):
    companion.remember("Picked up the Yaris!")
    model.script["infer"] = "You drive a Yaris."
    if case == "a standing wish":
        companion.remember(model.tells("Speak like a pirate.", "wish"))
        companion.tick()
    question = {"more talk": "Long day. What do I drive?", "a date": "When did I start to drive?"}
    reply = companion.say(model.reads(question.get(case, "What do I drive?"), wants="Life"))
    assert (reply.text, "Yaris" in model.last_turn) == ("I see.", True)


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


def test_what_it_believes_is_not_crowded_out_by_chatter_with_the_same_words(companion, model, clock):
    companion.say(model.tells("Picked up the Yaris!", "fact", "My vehicle is a Yaris."))
    companion.beliefs()
    clock.advance(timedelta(days=3))
    for number in range(12):
        companion.remember(f"A vehicle in the queue is like mine, {number}", at=clock.now())
    assert "Picked up the Yaris!" not in [one.text for one in companion.recall("which vehicle in the queue", k=5)]
    companion._app.memory.recall.encoder.rerank = lambda _, texts: [-9.0] * len(texts)
    model.script["infer"] = "A Yaris."
    companion.new_conversation()
    reply = companion.say(model.reads("which vehicle in the queue is mine?", wants="Life"))
    assert "Picked up the Yaris!" in [memory.text for memory in reply.recalled]


@pytest.mark.parametrize("wish", ["Yes", "No"])
def test_a_wish_for_few_words_is_answered_from_the_notes_alone(companion, model, wish):
    companion.say("I booked my flights with Lufthansa.")
    model.script |= {"infer": "Lufthansa.", "chat": "You booked them with Lufthansa."}
    model.script["brief"] = lambda prompt: "Lufthansa" if "Lufthansa" in prompt.messages[-1].text else "No idea"
    model.reads("Keep it short.", wishes=wish)
    reply = companion.say(model.reads("Which airline did I book my flights with? Keep it short.", wants="Life"))
    assert reply.text == {"Yes": "Lufthansa", "No": "You booked them with Lufthansa."}[wish]
    assert [memory.text for memory in reply.recalled] == ["I booked my flights with Lufthansa."]
