import pytest

from companion.mind.manner import choose_manner, without_restating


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
