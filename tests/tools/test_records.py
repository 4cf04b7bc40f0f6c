from datetime import timedelta

import pytest


@pytest.fixture
def week(companion, model):
    """Monday 4 January at 09:00."""
    for text in (
        model.tells("I've got parents' evening on Thursday.", "event"),
        model.reminder("tomorrow at 3", "call *Dana*"),
        model.reminder("every weekday at 7pm", "feed the cat"),
        model.tells("My exam is on 20 January.", "event"),
    ):
        companion.say(text)
    companion.beliefs()
    model.calls("What's on tomorrow?", 'plans(when="tomorrow")')
    return companion


@pytest.mark.parametrize(
    ("when", "listed"),
    [
        ("today", ["cat"]),
        ("tomorrow", ["Dana", "cat"]),
        ("on Thursday", ["parents", "cat"]),
        ("this week", ["cat", "Dana", "parents"]),
        ("", ["cat", "Dana", "parents"]),
        ("on 20 January", ["exam", "cat"]),
        ("this weekend", []),
    ],
)
def test_plans_are_listed_in_order_by_code(week, ask, model, when, listed):
    asked = len(model.chats)
    reply = ask(f"What have I got {when}?", f'plans(when="{when}")')
    lines = reply.text.splitlines()[2:]
    assert [word in line for word, line in zip(listed, lines, strict=True)] == [True] * len(listed)
    assert (len(model.chats), len(reply.recalled)) == (asked, len(listed))


def test_a_plan_keeps_its_words_as_text_and_goes_when_they_are_forgotten(week, holding):
    assert r"- **Tomorrow**: a reminder at 15:00: call \*Dana\*" in week.say("What's on tomorrow?").text
    week.forget("Dana")
    week.close()
    assert holding("Dana") == []


def test_it_tells_what_it_did_from_its_goals(companion, ask, clock, model):
    companion.say(model.tells("I love chess.", "interest", topic="chess"))
    assert ask("What have you been up to?", 'journal(when="")').text.startswith(
        "I did nothing of my own in the last week."
    )
    for _ in range(4):
        clock.advance(timedelta(minutes=15))
        companion.tick()
    reply = companion.say("What have you been up to?")
    assert "” (Library: Chess)" in reply.text and reply.recalled[1].text[:30] in reply.text
    reply = ask("What did you do yesterday?", 'journal(when="yesterday")')
    assert reply.text.startswith("I did nothing of my own yesterday.")
    assert len(model.chats) == 1


def test_code_says_what_it_can_do(ask, model):
    assert "reminders" in ask("So what can you do?", "abilities()").text
    assert model.chats == []


def test_the_model_answers_about_its_goals_from_the_record(companion, ask, model):
    assert ask("What do you want for yourself?", "goals()").words == "I see."
    assert companion.identity.creed.lifelong_goal in model.last_turn


def test_asked_whether_it_did_something_it_lists_only_what_stands(companion, ask, model):
    assert "I have not" in ask("Did you do it?", "actions()").text
    companion.say(model.reminder("at 5pm", "leave"))
    companion.undo(companion.say(model.reminder("at 6pm", "cook")).actions[0].id)
    answer = companion.say("Did you do it?").text
    assert "leave" in answer and "cook" not in answer


def test_the_model_is_shown_a_list_in_the_next_turn_and_never_as_its_own_words(week, model):
    week.say("What's on tomorrow?")
    week.say("Which of those comes first?")
    assert "call *Dana*" in model.last_turn
    week.say("Thanks")
    assert [role for role, text in model.chats[-1].messages if "Dana" in text] == ["user"]


def test_a_list_that_was_asked_about_leaves_its_view_when_forgotten(week, holding):
    week.say("What's on tomorrow?")
    week.say("Which of those comes first?")
    week.forget("Dana")
    week.close()
    assert holding("Dana") == []
