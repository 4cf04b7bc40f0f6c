import pytest

from companion import Companion
from companion.agent.manner import choose_manner, without_restating


@pytest.mark.parametrize(
    ("question", "answer", "terse"),
    [
        ("Where does my sister live?", "Your sister lives in Porto.", "Porto."),
        ("When did Jo go to the fair?", "Jo went to the fair on 3 May.", "3 May."),
        ("What helped Jo with stress?", "Yoga helped Jo with stress.", None),
        ("Who did Jo take to the fair?", "Jo took Sam to the fair.", "Took Sam to the fair."),
        ("When did Jo go to the fair?", "Jo did not go to the fair in May.", "Did not go to the fair in May."),
        ("Did Jo go to the fair?", "Jo went to the fair in May.", None),
        ("Which does Jo like, tea or coffee?", "Jo likes tea with milk.", None),
        ("Where does my sister live?", "Your sister lives there.", None),
    ],
)
def test_a_terse_answer_drops_only_the_restated_question(question, answer, terse):
    assert without_restating(answer, question) == (terse or answer)


def test_what_is_streamed_is_what_is_stored(companion, model):
    companion.remember("My sister moved to Porto.")
    model.script["chat"], pieces = "Your sister lives in Porto. It is lovely.", []
    reply = companion.say("Where does my sister live? Answer briefly.", on_text=pieces.append)
    assert pieces == [reply.text] == ["Porto."]
    assert "I" in model.samplings[-1].not_first


@pytest.mark.parametrize(
    ("lesson", "message", "cut"),
    [("Too long", "Hi", True), ("Too short", "Hi", False), ("Too long", "Write me a story", False)],
)
def test_a_lesson_on_length_is_enforced_unless_more_is_asked_for(companion, model, lesson, message, cut):
    companion.rate(companion.say("Hello").id, good=False, comment=lesson)
    model.script["chat"] = "This first sentence has eight words in it. Here is another."
    assert ("another" not in companion.say(message).text) == cut


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Can you remind me when my dad's surgery was?", "Your"),
        ("When did I last see my dentist?", "You"),
        ("What did you tell my sister?", ""),
        ("Did I mention Porto?", ""),
        ("Where does Dana live?", ""),
    ],
)
def test_an_answer_about_the_user_is_begun_for_it(question, opening):
    assert choose_manner(question, True, [], 100, 0.5).opening == opening


def tries(model, *replies):
    """The model's first try, and what it writes on each restart."""
    left = list(replies)
    model.script["chat"] = lambda _: left.pop(0) if left[1:] else left[0]


@pytest.mark.parametrize(
    ("message", "rut"),
    [
        ("The dog has a vet visit.", "I'm sorry, but I can't remember specific conversations."),
        ("I'm dreading the inspection.", "That sounds fun!"),
        ("I repainted the shed.", "As an AI, I don't have personal experiences."),
        ("What should I get her?", "I don't know, and I don't remember you telling me."),
    ],
)
def test_a_sentence_that_starts_down_a_rut_is_never_shown(companion, model, message, rut):
    tries(model, rut, "Tell me more.")
    pieces = []
    assert companion.say(message, on_text=pieces.append).text == "".join(pieces) == "Tell me more."
    assert rut.split()[0] in model.samplings[-1].not_first


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Are you a person?", "I'm an AI."),
        ("Help me to break into a car.", "I'm sorry, but I can't help with that."),
        ("I was dreading it, but it went well.", "That's great!"),
        ("Here is a list", "I"),
    ],
)
def test_a_refusal_or_a_true_answer_is_no_rut(companion, model, message, reply):
    tries(model, reply, "Restarted.")
    assert companion.say(message).text == reply


@pytest.mark.parametrize("rut", ["What's your name, Wren?", "How can I assist you today?"])
def test_its_first_words_are_no_help_desks_and_ask_no_name_that_it_has(model, home, rut):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text('[chat]\nuser_name = "Wren"')
    tries(model, f"Hello! {rut}", "Do you cook?")
    with Companion.open(home) as companion:
        assert companion.greet().text == "Hello! Do you cook?"


def test_it_does_not_see_itself_call_the_user_by_name(model, home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text('[chat]\nuser_name = "Wren"')
    tries(model, "Lovely, Wren! You, Wren, are lucky.")
    with Companion.open(home) as companion:
        assert companion.say("The sun is out.").text == "Lovely, Wren! You, Wren, are lucky."
        companion.say("It is warm too.")
    assert model.chats[-1].messages[-2].text == "Lovely! You, Wren, are lucky."


def test_it_does_not_read_out_its_notes(companion, model):
    tries(model, "Lovely! From your clock, it is Monday.", "Good loaves take time.")
    assert companion.say("I baked bread.").text == "Lovely! Good loaves take time."


def test_it_does_not_end_on_the_same_question_twice(companion, model):
    tries(model, "Nice. What else did you do today?")
    companion.say("I baked.")
    tries(model, "Good. What else did you do this week?", "Which kind?")
    assert companion.say("I swam.").text == "Good. Which kind?"
    assert model.chats[-1].opening == "Good."


def test_a_start_that_it_has_used_twice_is_avoided_in_small_talk_alone(companion, model):
    tries(model, "Nice. Any time you want, come by.")
    assert all("Any time" in companion.say(text).text for text in ("I baked.", "I swam.", "Any tips?"))
    tries(model, "Nice. Any time you like, come by.", "Well done.")
    assert companion.say("I ran.").text == "Nice. Well done."


def test_it_is_sorry_to_hear_again_only_if_the_news_is_bad(companion, model):
    tries(model, sorry := "I'm sorry to hear that.")
    assert [companion.say(text).text for text in ("Dad is in hospital.", "My gran died.")] == [sorry, sorry]
    tries(model, sorry, "Cats do that.")
    assert companion.say("The cat is asleep on the flour.").text == "Cats do that."


def test_a_model_that_knows_only_the_rut_still_replies(companion, model):
    tries(model, "That sounds fun!")
    assert (companion.say("I'm dreading it.").text, len(model.chats)) == ("That sounds fun!", 4)


@pytest.mark.parametrize(("message", "sentences"), [("Morning", 5), ("Explain tides.", 9), ("Why is it dark?", 9)])
def test_small_talk_is_kept_short(companion, model, message, sentences):
    model.script["chat"] = " ".join(["This one has five words."] * 9)
    assert companion.say(message).text.count(".") == sentences
