"""The portrait in the model's prefix, and the answers that come from it."""

from dataclasses import replace
from datetime import timedelta

import pytest
from fakes import is_told


def system(model):
    return model.chats[-1].messages[0].text


@pytest.fixture
def dog(companion, model):
    said = model.tells("Pistache hates puddles, typical beagle", "person", "I have a beagle called Pistache.")
    number = companion.remember(said)
    companion.tick()
    return companion.memory(number)


def test_what_was_read_is_in_view_and_survives_a_restart(companion, model, dog, reopen):
    companion.say("Hello")
    assert system(model).endswith("\n- I have a beagle called Pistache.")
    reopen().say("Hello again")
    assert system(model).endswith("\n- I have a beagle called Pistache.")


def test_the_budget_goes_to_what_matters_most(companion, model):
    backend = companion._app.models.backend
    backend.keep_profile(replace(backend.profile(), portrait_characters=50))
    for text, matter in (("I like teal.", "taste"), ("I have asthma.", "health"), ("I live in Aberystwyth.", "home")):
        companion.remember(model.tells(text, matter))
    companion.tick()
    companion.say("Hello")
    assert system(model).endswith(":\n- I have asthma.\n- I live in Aberystwyth.")


def test_an_answer_from_the_portrait_needs_no_note_and_shows_its_evidence(companion, model, dog):
    model.script |= {"known": "Beagle", "chat": "He is a beagle."}
    reply = companion.say(question := model.reads("What breed is my dog?", wants="Life"))
    assert model.last_turn.endswith(question)
    assert "puddles" not in model.last_turn
    assert [one.id for one in reply.recalled] == [dog.id]


def test_a_reply_that_does_not_retell_a_line_does_not_cite_it(companion, model, dog):
    model.script["chat"] = "Good morning to you."
    assert companion.say("Morning!").recalled == ()


def test_what_neither_the_portrait_nor_the_notes_hold_is_admitted(companion, model, dog):
    companion.say(model.reads("What is my blood type?", wants="Life"))
    assert is_told(model.chats[-1], "untold")


def test_the_model_searches_again_in_its_own_words(companion, model, encoder):
    encoder.rerank = lambda _, texts: [-15.0] * len(texts)
    backend = companion._app.models.backend
    backend.keep_profile(replace(backend.profile(), searches_again=True))
    told = companion.remember("Picked up the Yaris!")
    for thing in ("a hard bargain", "Ana mad", "it home", "the point"):
        companion.remember(f"They drive {thing}.")
    model.script["seek"] = "Yaris, Fiesta, Golf"
    model.script["infer"] = lambda prompt: "A Yaris." if "Yaris" in prompt.messages[-1].text else "Not told."
    reply = companion.say(model.reads("Which vehicle do I drive to the office?", wants="Life"))
    assert (told in [one.id for one in reply.recalled], reply.text) == (True, "A Yaris.")


def test_facts_that_may_bear_on_a_plan_stand_beside_it(companion, model, dog):
    companion.remember(model.tells("achoo, down again", "health", "Pillows make me sneeze."))
    companion.remember(model.tells("Zzz", "health", "A hotel gives me insomnia."))
    for text in ("I knit.", "I keep bees.", "I play darts."):
        companion.remember(model.tells(text, "interest"))
    companion.tick()
    companion.say("The train is late.")
    assert not is_told(model.chats[-1], "bear")
    companion.say(model.reads("Which hotel has good pillows?", wants="Advice"))
    beside = model.last_turn.splitlines()[-1]
    assert [word in beside for word in ("sneeze", "insomnia", "beagle")] == [True, True, False]
    companion.say(model.reads("Where can I take Pistache?", wants="Advice"))
    beside = model.last_turn.splitlines()[-1]
    assert [word in beside for word in ("sneeze", "insomnia", "beagle")] == [False, False, True]


def test_the_model_is_shown_who_a_name_is_before_it_says_what_a_question_wants(companion, model, dog):
    model.script["wants"] = lambda prompt: "Life" if "beagle called" in prompt.messages[-1].text else "Other"
    companion.say("how old is Napoleon?")
    assert not is_told(model.chats[-1], "untold")
    model.script["known"] = "Unknown"
    companion.say("how old is pistache?")
    assert "known" in [prompt.name for prompt in model.prompts]


def test_the_days_since_something_are_worked_out_for_it(companion, model, clock):
    model.script["tense"] = "Past"
    companion.remember(model.tells("I quit vaping on Saturday.", "health"))
    companion.tick()
    clock.advance(timedelta(days=10))
    model.script["known"] = "Saturday"
    companion.say(model.reads("how long since i quit vaping?", wants="Life"))
    assert "is 2 January 2027, which is 12 days ago" in model.last_turn


def test_a_year_worked_out_from_memory_is_not_doubted(companion, model):
    companion.remember("Dad was born in 1950.")
    model.script["infer"] = "In 2030."
    question = model.reads("When does Dad turn 80?", wants="Life")
    for year, doubts in ((2030, 0), (2031, 1)):
        model.script["chat"] = f"He turns 80 in {year}."
        assert len(companion.say(question).notices) == doubts


def test_forgetting_reaches_the_statement_the_portrait_and_the_replies_that_used_it(companion, model, dog, holding):
    model.script |= {"known": "Beagle", "chat": "He is a beagle."}
    companion.say(model.reads("What breed is my dog?", wants="Life"))
    companion.forget("puddles")
    model.script["chat"] = "Hi."
    companion.say("Hello")
    assert "beagle" not in str(model.chats[-1].messages)
    companion.close()
    assert holding("beagle") == []


def test_a_word_that_only_the_statement_has_can_be_forgotten(companion, model, holding):
    companion.remember(model.tells("soy enfermera", "occupation", "I am a nurse."))
    companion.tick()
    companion.say("Hello")
    companion.forget("nurse")
    assert (companion.beliefs(), companion.recall("enfermera", k=1)[0].text) == ([], "Hello")
    companion.close()
    assert holding("nurse") == holding("enfermera") == []


def test_thats_wrong_corrects_the_fact_at_once_and_can_be_undone(companion, model, dog, ask):
    model.script |= {"known": "Beagle", "chat": "He is a beagle."}
    companion.say(model.reads("What breed is my dog?", wants="Life"))
    (action,) = ask("no, not a beagle, a basset", 'correct_memory(wrong="beagle", right="basset")').actions
    companion.say("Hello")
    assert system(model).endswith(":\n- I have a basset called Pistache.")
    companion.undo(action.id)
    companion.say("Hello")
    assert system(model).endswith(":\n- I have a beagle called Pistache.")
