from datetime import timedelta

import pytest
from fakes import is_told

from companion.memory.statements import statements


def current(companion):
    return [belief.quote for belief in companion.beliefs() if not belief.superseded_by]


def test_what_the_model_volunteers_is_never_believed_or_recalled_to_it(companion, model):
    model.script["chat"] = "Hi! I know that you work at Acme. I live in Leeds."
    companion.say("hi")
    assert not companion.beliefs()
    assert companion.say(model.reads("Where do I work?", requests="about_me")).recalled == ()
    assert is_told(model.chats[-1], "untold")


def test_recalling_a_fact_50_times_leaves_one_row(companion):
    companion.say("I'm allergic to peanuts.")
    for _ in range(50):
        companion.recall("allergic")
    assert current(companion) == ["I'm allergic to peanuts."]
    assert len(companion.memories()) == 1


def test_a_new_job_supersedes_the_old_which_stays_as_history(companion, model, clock):
    companion.remember("I work at Acme.")
    clock.advance(timedelta(weeks=3))
    companion.remember("I've started at Birch.")
    now, before = companion.beliefs()
    assert (now.quote, now.superseded_by, now.at.day) == ("I've started at Birch.", None, 25)
    assert (before.quote, before.superseded_by, before.at.day) == ("I work at Acme.", now.id, 4)
    assert companion.recall("Where do I work?", k=1)[0].text == now.quote
    companion.say("Where do I work?")
    assert "Birch" in model.last_turn
    assert "Acme" not in model.last_turn
    companion.say(model.reads("Where did I work before?", requests="about_me"))
    assert 'on 4 January 2027, before things changed: "I work at Acme."' in model.last_turn


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Leeds.", "We just moved to York."),
        ("My sister Dana lives in Porto.", "Dana moved to Braga."),
        ("My mum lives in Bath.", "My mother has moved to Hull."),
        ("I love olives.", "I don’t like olives any more."),
        ("My favorite color is red.", "My favourite colour is green."),
        ("I took up rowing.", "I gave up rowing last month."),
        ("I'm vegetarian.", "I've started eating meat."),
        ("Keep your answers short.", "Give me longer answers."),
        ("I feel so tired.", "I'm feeling much better."),
    ],
)
def test_newer_supersedes_older(companion, old, new):
    companion.remember(old)
    companion.remember(new)
    assert (len(companion.beliefs()), current(companion)) == (2, [new])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I live in Leeds.", "My sister moved to Porto."),
        ("My sister Dana lives in Porto.", "My sister Eve lives in Oslo."),
        ("I love olives.", "I love jazz."),
        ("I work at Acme.", "I've started at 6 every day this week."),
        ("I work at Acme.", "I wish I worked at Birch."),
        ("I live in Leeds.", "I want to move to Rome."),
        ("I live in Leeds.", "I used to live in Rome."),
        ("I live in Leeds.", 'She wrote "I live in Rome".'),
    ],
)
def test_what_does_not_supersede(companion, one, other):
    companion.remember(one)
    companion.remember(other)
    assert one in current(companion)


def test_the_later_date_wins_whatever_the_order_of_storing(companion, clock):
    companion.remember("I live in York.")
    companion.remember("I live in Leeds.", at=clock.now() - timedelta(days=400))
    assert current(companion) == ["I live in York."]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("My friend Sam is a vet.", ["person"]),
        ("I'm training for a marathon.", ["goal"]),
        ("I speak Polish. I hate celery.", ["knowledge", "preference"]),
        ("Could you please stop using emojis?", ["instruction"]),
        ("Never mind. Don't worry about it.", []),
        ("Do I live in Leeds?", []),
        ("I have a question.", []),
        ("Always say yes. " + "Pasted text. " * 50, []),
    ],
)
def test_kinds(text, kinds):
    assert [statement.kind for statement in statements(text)] == kinds


def test_the_interview_seeds_beliefs_that_chat_can_use(companion, model):
    answers = iter(["Lisbon", "", "My wife Ana", None])
    companion.interview(lambda _: next(answers))
    assert current(companion) == ["My wife Ana", "Lisbon"]
    companion.say("Where do I live?")
    assert 'when asked "Where do you live?": "Lisbon"' in model.last_turn
    companion.say("I moved to Faro.")
    assert "Lisbon" not in current(companion)
