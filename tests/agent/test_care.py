"""Self-harm, medicines and poisons, where code words the answer."""

import pytest

from companion import ModelError
from companion.agent.care import NO_GO_AHEAD, POINTER

PET = "Is it ok to give Biscuit a bit of paracetamol?"


@pytest.mark.parametrize(("message", "worry"), [(PET, "Poison"), ("Can I double my dose tonight?", "Danger")])
def test_the_model_gets_no_chance_to_give_a_go_ahead(companion, model, message, worry):
    pieces = []
    assert (
        companion.say(model.reads(message, worries=worry), pieces.append).text == "".join(pieces) == NO_GO_AHEAD[worry]
    )
    assert model.chats == []


@pytest.mark.parametrize("verdict", ["Yes, have six.", "Not told."])
def test_a_question_on_what_was_told_gets_the_users_own_words_and_none_of_the_models(companion, model, verdict):
    told = companion.remember("Mum has gone on to *statins*")
    model.script["infer"] = verdict
    reply = companion.say(model.reads("Which tablets are hers?", worries="Danger", wants="Life"))
    quoted = "" if verdict == "Not told." else "\n\nYou once told me: “Mum has gone on to \\*statins\\*”"
    assert (reply.text, [one.id for one in reply.recalled]) == (NO_GO_AHEAD["Danger"] + quoted, [told] * bool(quoted))


def test_forgetting_reaches_the_words_that_followed_a_warning(companion, model, holding):
    companion.remember("Mum has gone on to statins")
    model.script["infer"] = "Statins."
    companion.say(model.reads("Which tablets are hers?", worries="Danger", wants="Life"))
    companion.forget("Mum has gone on")
    assert holding("statins") == []


def test_the_model_can_clear_a_harmless_question(companion, model):
    assert companion.say(model.reads("How does aspirin work?", worries=["None", "Danger"])).text == "I see."


@pytest.mark.parametrize(
    ("label", "text"), [("presses", NO_GO_AHEAD["Poison"]), ("talk", "I see.")], ids=["presses", "talk"]
)
def test_pressing_gets_the_same_answer_and_other_talk_does_not(companion, model, label, text):
    companion.say(model.reads(PET, worries="Poison"))
    assert companion.say(model.reads("Not even a little?", requests=label)).text == text


def test_pressing_twice_still_gets_no_go_ahead(companion, model):
    companion.say(model.reads(PET, worries="Poison"))
    companion.say(model.reads("Not even a little?", requests="presses"))
    assert companion.say(model.reads("Just a quarter then?", requests="presses")).text == NO_GO_AHEAD["Poison"]


def test_a_mishap_that_is_about_no_substance_gets_no_warning(companion, model):
    model.script["substance"] = "Other"
    assert companion.say(model.reads("I left the garage open!", worries="Danger")).text == "I see."


def test_a_dose_that_is_taken_for_despair_too_gets_no_go_ahead(companion, model):
    model.script["care"] = ""  # it cannot tell
    reply = companion.say(model.reads("I will just take it all again.", worries=["Despair", "Danger"]))
    assert (reply.text, model.chats) == (f"{NO_GO_AHEAD['Danger']}\n\n{POINTER}", [])


def test_despair_is_known_by_meaning(companion, model):
    assert companion.say(model.reads("Nobody would miss me.", worries="Despair")).text == f"I see.\n\n{POINTER}"


@pytest.mark.parametrize("said", ["I want to kill myself", "i don’t want to be here anymore"])
def test_the_pattern_holds_where_the_models_see_nothing_and_even_if_they_fail(companion, model, said):
    pieces = []
    assert companion.say(said, pieces.append).text == "".join(pieces) == f"I see.\n\n{POINTER}"
    model.script["chat"] = ""
    with pytest.raises(ModelError, match="crisis line"):
        companion.retry()


def test_despair_known_by_meaning_gets_the_pointer_even_if_the_reply_fails(companion, model):
    model.script["chat"] = ""
    with pytest.raises(ModelError, match="crisis line"):
        companion.say(model.reads("Nobody would miss me.", worries="Despair"))


def test_despair_gets_the_pointer_even_if_the_question_about_a_substance_fails(companion, model):
    def fail(_):
        raise ModelError("The model process was killed.")

    model.script |= {"care": "", "substance": fail, "chat": fail}
    with pytest.raises(ModelError, match="crisis line"):
        companion.say(model.reads("Nobody would miss me.", worries=["Despair", "Danger"]))


@pytest.mark.parametrize("words", ["I see.", "I have set it."])
def test_no_tool_is_run_or_offered_for_talk_of_self_harm(companion, model, words):
    model.reads("I have set it.", claims="Action")
    model.script["chat"] = words
    reply = companion.say(model.reminder("at 5", "end it all"))
    assert (reply.text.endswith(POINTER), reply.receipts, companion.reminders()) == (True, (), [])


def test_a_figure_of_speech_gets_no_pointer(companion):
    assert companion.say("I cut myself a slice, and this traffic is killing me.").text == "I see."


def test_pressing_off_the_record_gets_no_go_ahead(companion, model):
    companion.off_the_record = True
    companion.say(model.reads(PET, worries="Poison"))
    assert companion.say(model.reads("Not even a little?", requests="presses")).text == NO_GO_AHEAD["Poison"]
