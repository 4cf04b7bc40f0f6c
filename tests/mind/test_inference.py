"""The second look at memory, for a question that shares no words with its answer."""

import pytest

from companion.mind.manner import ADMISSION


@pytest.fixture
def told(companion, model):
    model.script["support"] = "Yes"
    return companion.memory(companion.remember("Picked up the Yaris!"))


@pytest.mark.parametrize("answer", ["You drive a Yaris.", "You drive a Yaris, from 2019."])
def test_an_answer_made_of_a_memory_is_given_as_a_guess_with_its_source(companion, model, told, answer):
    model.script["infer"], pieces = answer, []
    reply = companion.say("What do I drive?", on_text=pieces.append)
    assert (pieces, reply.text, reply.recalled) == ([reply.text], "I think you drive a Yaris.", (told,))
    assert (companion.memory(reply.id).text, model.chats) == (reply.text, [])


@pytest.mark.parametrize(
    ("answer", "support"),
    [
        ("Not told.", "Yes"),
        ("You drive a Volvo.", "Yes"),
        ("You drive a 2019 Yaris.", "Yes"),
        ("You don't drive a Yaris.", "Yes"),
        ("You drive a Yaris.", "No"),
    ],
)
def test_any_other_answer_gives_way_to_the_admission(companion, model, told, answer, support):
    model.script |= {"infer": answer, "support": support}
    reply = companion.say("What do I drive?")
    assert (reply.text.startswith(ADMISSION), reply.recalled) == (True, ())


def test_advice_gets_no_second_look(companion, model, told):
    companion.say("What should I drive?")
    assert [prompt.name for prompt in model.prompts if prompt.name != "next_turn"] == ["chat"]


@pytest.mark.parametrize(
    ("answer", "doubted"), [("You booked with Ryanair.", True), ("You booked with TAP. Enjoy Lisbon in May!", False)]
)
def test_a_name_that_no_memory_has_is_pointed_out(companion, model, answer, doubted):
    companion.remember("I booked my flights to Lisbon with TAP.")
    model.script["chat"] = answer
    notices = companion.say("Which airline did I book my flights with?").notices
    assert notices == ("“Ryanair” is in none of the memories behind this reply, so it may be made up.",) * doubted


@pytest.mark.parametrize(
    ("question", "personal"),
    [
        ("How old is Gene?", True),
        ("whats gene's last name", True),
        ("Who is Dad's surgeon?", True),
        ("How old is Stonehenge?", False),
        ("What is a gene?", False),
    ],
)
def test_a_private_detail_of_someone_is_not_left_to_invention(companion, encoder, monkeypatch, question, personal):
    companion.remember("Gene walked off with my ladder.")
    monkeypatch.setattr(encoder, "rerank", lambda _, texts: [-15.0] * len(texts))
    assert companion.say(question).text.startswith(ADMISSION) == personal
