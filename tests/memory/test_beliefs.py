"""What becomes of the model's reading of a message. What it reads is scripted here, and measured in `knowing.py`."""

from dataclasses import replace
from datetime import timedelta

import pytest
from fakes import is_told

from companion import InputError, ModelError


def current(companion):
    return [belief.words for belief in companion.beliefs() if belief.holds]


def asked(model, name):
    return [prompt.messages[-1].text for prompt in model.prompts if prompt.name == name]


@pytest.fixture
def moved(companion, model, clock):
    companion.remember(model.tells("rent in leeds is mad", "home", "I live in Leeds."))
    clock.advance(timedelta(weeks=3))
    companion.remember(model.tells("all unpacked in york!", "home", "I live in York.", outdating="I live in Leeds."))
    return companion.beliefs()


def test_one_message_may_show_several_things_each_with_its_words(companion, model):
    said = "hiya im Marisol, vet nurse, live with my bf tom"
    model.tells(said, "name", "My name is Marisol.", quote="im Marisol")
    model.tells(said, "occupation", "I am a vet nurse.", quote="vet nurse")
    companion.say(model.tells(said, "person", "My boyfriend is Tom.", quote="my bf tom", topic="Tom"))
    assert {(one.kind, one.about, one.statement, one.quote) for one in companion.beliefs()} == {
        ("fact", "", "My name is Marisol.", "im Marisol"),
        ("fact", "", "I am a vet nurse.", "vet nurse"),
        ("person", "Tom", "My boyfriend is Tom.", "my bf tom"),
    }


def test_a_message_is_read_once_and_is_recalled_before_that(companion, model):
    number = companion.remember(model.tells("I'm allergic to peanuts.", "health"))
    assert [one.id for one in companion.recall("allergic")] == [number]
    assert (model.weighed, companion.backlog().messages) == ([], 1)
    companion.tick()
    companion.tick()
    assert (len(model.weighed), companion.backlog().messages) == (1, 0)
    assert (current(companion), companion.memory(number).importance) == (["I'm allergic to peanuts."], 8)


def test_a_statement_is_dropped_if_its_words_are_not_in_the_message(companion, model):
    companion.remember(model.tells("nice day", "home", "I live in Nice.", quote="I live in Nice"))
    assert current(companion) == []


def test_a_note_that_does_not_follow_is_dropped_or_gives_way_to_the_users_own_words(companion, model):
    model.unsupported |= {"I retired 31 years ago.", "I own a van."}
    companion.remember(model.tells("a van blocked the lane", "fact", "I own a van."))
    companion.remember(model.tells("31 years a postie before i retired", "occupation", "I retired 31 years ago."))
    assert [one.statement for one in companion.beliefs()] == ["31 years a postie before i retired"]


@pytest.mark.parametrize("meaning", ["Text", "Pretend"])
def test_what_is_pasted_or_supposed_replaces_nothing(companion, model, meaning):
    companion.remember(model.tells("I live in Leeds.", "home"))
    said = model.tells("Say: I live in Tokyo.", "home", "I live in Tokyo.", outdating="I live in Leeds.")
    companion.remember(model.reads(said, meanings=meaning))
    assert current(companion) == ["I live in Leeds."]


@pytest.mark.parametrize("marks", ['"{}"', "«{}»", "„{}“"])
def test_a_sentence_in_quotation_marks_is_not_the_users_own(companion, model, marks):
    companion.remember(model.tells("She wrote " + marks.format("I live in Rome"), "home", quote="I live in Rome"))
    companion.remember(
        model.tells("We call the cat " + marks.format("Chief"), "person", "My cat is Chief.", quote="Chief")
    )
    assert current(companion) == ["My cat is Chief."]


def test_what_is_long_past_replaces_nothing(companion, model):
    companion.remember(model.tells("I live in Leeds.", "home"))
    companion.remember(model.tells("I lived in Bristol as a kid.", "past", outdating="I live in Leeds."))
    assert [(one.meant, one.holds) for one in companion.beliefs()] == [("past", True), ("now", True)]


def test_a_pronoun_is_read_with_the_message_before(companion, model):
    model.script["whom"] = "My sister Dana"
    companion.say("my sister Dana rang")
    model.reads("My sister Dana is coeliac.", matters="person")
    companion.say(model.tells("shes coeliac", "person", "She is coeliac."))
    assert current(companion) == ["My sister Dana is coeliac."]
    assert "my sister Dana rang" in asked(model, "whom")[0]
    companion.forget("Dana")
    assert current(companion) == []


def test_a_reading_that_fails_is_done_again(companion, model):
    def fail(_):
        raise ModelError("The model process crashed.")

    companion.remember(model.tells("I keep bees.", "interest"))
    model.script["topic"] = fail
    assert current(companion) == []
    model.script["topic"] = "bees"
    assert current(companion) == ["I keep bees."]


def test_words_forgotten_during_their_reading_are_not_believed(companion, model):
    number = companion.remember(model.tells("I keep bees.", "interest"))
    model.script["topic"] = lambda _: companion.forget(number) and "bees"
    assert (current(companion), companion.backlog().messages) == ([], 0)


def test_what_the_model_or_others_say_is_never_read(companion, model):
    model.script["chat"] = model.tells("Hi! I know that you work at Acme.", "occupation")
    companion.say("hi")
    companion.remember(model.tells("I am pregnant!", "health"), speaker="Alice")
    assert not companion.beliefs()
    assert companion.say(model.reads("Where do I work?", wants="Life")).recalled == ()
    assert is_told(model.chats[-1], "untold")


def test_a_new_fact_replaces_the_old_which_stays_as_history(companion, model, moved):
    now, before = moved
    assert (now.statement, now.superseded_by, now.at.day) == ("I live in York.", None, 25)
    assert (before.statement, before.superseded_by, before.at.day) == ("I live in Leeds.", now.id, 4)
    companion.say(model.reads("Where did I pay rent before?", wants="Life"))
    assert 'on 4 January 2027, before things changed: "rent in leeds is mad"' in model.last_turn


def test_a_statement_is_a_key_to_the_words_that_showed_it(companion, model):
    told = companion.remember(model.tells("soy enfermera", "occupation", "I am a nurse."))
    for text in ("The bus was late.", "We watched a film.", "It rained."):
        companion.remember(text)
    companion.tick()
    assert companion.recall("nurse", k=1)[0].id == told


def test_only_news_of_health_replaces_a_fact_of_health(companion, model):
    companion.remember(model.tells("I have gout.", "health"))
    companion.remember(model.tells("I have a van.", "fact", outdating="I have gout."))
    assert current(companion) == ["I have a van.", "I have gout."]


@pytest.mark.parametrize(("changes", "held"), [("No", ["I love jazz.", "I love olives."]), ("Yes", ["I love jazz."])])
def test_a_seeming_contradiction_on_another_matter_counts_only_if_a_change_is_told(companion, model, changes, held):
    companion.remember(model.tells("I love olives.", "taste"))
    companion.remember(model.reads(model.tells("I love jazz.", "taste", outdating="I love olives."), changes=changes))
    assert current(companion) == held


def test_two_on_one_matter_that_can_both_hold_both_stay(companion, model):
    companion.remember(model.tells("I am a nurse.", "occupation"))
    companion.remember(model.tells("I am on the stroke ward.", "occupation"))
    assert current(companion) == ["I am on the stroke ward.", "I am a nurse."]


def test_saying_it_again_leaves_one_belief(companion, model):
    for _ in range(3):
        companion.remember(model.tells("I live in Leeds.", "home"))
    assert [one.statement for one in companion.beliefs()] == ["I live in Leeds."]


def test_the_later_date_wins_whatever_the_order_of_storing(companion, model, clock):
    companion.remember(model.tells("I live in York.", "home", outdating="I live in Leeds."))
    companion.remember(model.tells("I live in Leeds.", "home"), at=clock.now() - timedelta(days=400))
    assert current(companion) == ["I live in York."]


def test_forgetting_the_message_of_a_new_fact_brings_back_the_old(companion, moved):
    companion.forget(moved[0].memory_id)
    assert current(companion) == ["I live in Leeds."]


def test_forgetting_a_belief_takes_its_history_too(companion, moved):
    companion.forget(moved[0])
    assert (companion.beliefs(), companion.memories()) == ([], [])


def test_a_belief_is_corrected_by_hand_and_keeps_its_history(companion, moved):
    new = companion.correct_belief(moved[0].id, "I live in Hull.")
    (section,) = companion.about_you()
    assert [(line.belief, [one.words for one in line.earlier]) for line in section.lines] == [
        (new, ["I live in York.", "I live in Leeds."])
    ]


@pytest.mark.parametrize(("number", "text"), [(999, "I live in Hull."), (1, " \n")])
def test_a_bad_correction_changes_nothing(companion, moved, number, text):
    with pytest.raises(InputError):
        companion.correct_belief(number, text)
    assert companion.beliefs() == moved


def test_about_you_has_a_section_for_each_sort_of_thing(companion, model, clock):
    companion.remember(model.tells("I am a nurse.", "occupation"))
    companion.remember(model.tells("My wife is Ana.", "person", topic="Ana"))
    companion.remember(model.tells("I have an exam on Friday.", "event", topic="exam"))
    companion.say(model.tells("Keep your answers short.", "wish"))
    companion.tick()
    assert {one.title: [line.text for line in one.lines] for one in companion.about_you()} == {
        "You": ["I am a nurse."],
        "Your people": ["My wife is Ana."],
        "Coming up": ["I have an exam on Friday (Friday 8 January 2027)."],
        "How you like to be spoken to": ["Keep your answers short."],
    }
    clock.advance(timedelta(days=5))
    assert [one.title for one in companion.about_you()][-2:] == ["How you like to be spoken to", "What has happened"]


def test_the_interview_seeds_beliefs_that_chat_can_use(companion, model):
    answers = iter(["Lisbon", "", "My wife Ana", None])
    companion.interview(lambda _: next(answers))
    assert current(companion) == ["My wife Ana", "Lisbon"]
    companion.say("Where do I live?")
    assert 'when asked "Where do you live?": "Lisbon"' in model.last_turn
    companion.say(model.tells("I moved to Faro.", "home", outdating="Lisbon"))
    assert "Lisbon" not in current(companion)


def test_with_a_model_too_small_to_write_notes_the_sentence_stands_for_one(companion, model):
    backend = companion._app.models.backend
    backend.keep_profile(replace(backend.profile(), writes_notes=False))
    for text in ("I live in Leeds.", "We moved to York."):
        companion.remember(model.tells(text, "home"))
    assert (current(companion), model.prompts) == (["We moved to York."], [])
