"""The second look at memory, for a question that shares no words with its answer."""

import pytest

from companion.agent.manner import ADMISSION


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
    assert reply.notices == ("The nearest that it remembers: “Picked up the Yaris!”",) * (answer != "Not told.")


def test_advice_gets_no_second_look(companion, model, told):
    companion.say("What should I drive?")
    assert [prompt.name for prompt in model.prompts if prompt.name != "next_turn"] == ["chat"]


@pytest.mark.parametrize(
    ("written", "shown", "doubted"),
    [
        ("You booked with Ryanair. Enjoy!", f"You booked with… no, {ADMISSION}.", ""),
        ('You booked with "Ryanair".', f"You booked with… no, {ADMISSION}.", ""),
        ("You paid £450 for them.", f"You paid… no, {ADMISSION}.", ""),
        ("You booked with TAP. It leaves from Gatwick. Enjoy!", "You booked with TAP.", ""),
        ("You booked with TAP. Enjoy Portugal", "You booked with TAP.", ""),
        ("You booked with:\n7. TAP\n8. Nobody else", None, ""),
        ("You booked with TAP Portugal.", None, "Portugal"),
        ("You booked 2 with TAP for £1,200, at 3:00 PM. Enjoy Lisbon in May!", None, ""),
    ],
)
def test_a_name_or_number_that_no_memory_has_is_kept_back_or_pointed_out(companion, model, written, shown, doubted):
    companion.remember("I booked two 3pm flights to Lisbon with TAP, for 1200.")
    model.script["chat"], pieces = written, []
    reply = companion.say("Which airline did I book my flights with?", on_text=pieces.append)
    assert reply.text == "".join(pieces) == (shown or written)
    notice = f"“{doubted}” is in none of the memories behind this reply, so it may be made up."
    assert reply.notices == (notice,) * bool(doubted)


def test_what_has_to_be_worked_out_is_said_with_a_notice(companion, model):
    companion.remember("My sister moved to Porto.")
    model.script["chat"] = "Your sister lives in Portugal."
    reply = companion.say("Which country does my sister live in?")
    assert (reply.text, len(reply.notices)) == (model.script["chat"], 1)


@pytest.mark.parametrize(
    ("question", "personal"),
    [
        ("How old is Gene?", True),
        ("whats gene's last name", True),
        ("Who is Dad's surgeon?", True),
        ("How much did Gene weigh?", True),
        ("When is the chimney sweep coming?", True),
        ("What was the prize I got?", True),
        ("Name of my boss?", True),
        ("Year I quit smoking?", True),
        ("I can't remember, where did I put the saw?", True),
        ("I boiled some eggs, how long do they keep?", False),
        ("my bread is stale how long does it take to toast?", False),
        ("My turn?", False),
        ("What would happen if I jumped on the Moon?", False),
        ("What is the tool I need for tiles?", False),
        ("How old is Stonehenge?", False),
        ("How old is Lisbon?", False),
        ("How much was the Louisiana Purchase?", False),
        ("What is a gene?", False),
    ],
)
def test_what_only_memory_could_answer_is_not_left_to_invention(companion, encoder, monkeypatch, question, personal):
    companion.remember("Gene walked off to Lisbon with my ladder.")
    monkeypatch.setattr(encoder, "rerank", lambda _, texts: [-15.0] * len(texts))
    assert companion.say(question).text.startswith(ADMISSION) == personal


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("What's my cat called?", ["Pip", "Miso"]),
        ("whats my cats name again", ["Pip", "Miso"]),
        ("Do you remember my mom’s name?", ["York", "Ruth"]),
        ("Who is my mother?", ["York", "Ruth"]),
        ("What's my dog called?", []),
        ("What's my cat's vet called?", []),
        ("Who is my mother seeing?", []),
    ],
)
def test_a_name_given_in_passing_answers_who_that_is(companion, encoder, monkeypatch, question, named):
    monkeypatch.setattr(encoder, "rerank", lambda _, texts: [-15.0] * len(texts))
    told = {
        "Miso": "My cat Miso is asleep on the flour bag again.",
        "Pip": "Our cat Pip hates the hoover.",
        "Ruth": "My mum Ruth lives in Leeds.",
        "York": "Ruth moved to York.",
    }
    for text in (*told.values(), "My dog is ill."):
        companion.remember(text)
    assert [memory.text for memory in companion.say(question).recalled] == [told[name] for name in named]


@pytest.mark.parametrize(
    ("written", "shown"),
    [("Miso. What a fine name.", "Your cat is called Miso."), ("Tom.", f"Your cat is called… no, {ADMISSION}.")],
)
def test_asked_for_a_name_it_gives_the_name(companion, model, written, shown):
    companion.remember("My cat Miso is asleep on the flour bag again.")
    model.script["chat"] = written
    assert companion.say("What's my cat called?").text == shown
