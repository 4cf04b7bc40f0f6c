from datetime import timedelta

import pytest


@pytest.fixture
def week(companion):
    """Monday 4 January at 09:00."""
    for text in (
        "I've got parents' evening on Thursday.",
        "Remind me tomorrow at 3 to call *Dana*",
        "Remind me every weekday at 7pm to feed the cat",
        "My exam is on 20 January.",
    ):
        companion.say(text)
    return companion


@pytest.mark.parametrize(
    ("question", "listed"),
    [
        ("What have I got on today?", ["cat"]),
        ("whats on tomorrow", ["Dana", "cat"]),
        ("Morning! What am I doing on Thursday?", ["parents", "cat"]),
        ("Do I have anything planned this week?", ["cat", "Dana", "parents"]),
        ("What’s coming up?", ["cat", "Dana", "parents"]),
        ("Am I free on 20 January?", ["exam", "cat"]),
    ],
)
def test_plans_are_listed_in_order_by_code(week, model, question, listed):
    asked = len(model.chats)
    reply = week.say(question)
    lines = reply.text.splitlines()[2:]
    assert [word in line for word, line in zip(listed, lines, strict=True)] == [True] * len(listed)
    assert (len(model.chats), len(reply.recalled)) == (asked, len(listed))


def test_a_plan_keeps_its_words_as_text_and_goes_when_they_are_forgotten(week, holding):
    assert r"- **Tomorrow**: a reminder at 15:00: call \*Dana\*" in week.say("What's on tomorrow?").text
    week.forget("Dana")
    week.close()
    assert holding("Dana") == []


@pytest.mark.parametrize(
    "text",
    [
        "What have I got on at the weekend?",
        "What's on TV tonight?",
        "What can you do about my noisy neighbour?",
        "What did you do?",
        "What have you learned about me?",
        "My dog died this morning and I feel awful. What have I got on today?",
    ],
)
def test_anything_else_goes_to_the_model(week, model, text):
    week.say(text)
    assert model.last_turn.endswith(text)


def test_it_tells_what_it_did_from_its_goals(companion, clock, model):
    companion.say("I love chess.")
    assert companion.say("What have you been up to?").text.startswith("I did nothing of my own in the last week.")
    for _ in range(4):
        clock.advance(timedelta(minutes=15))
        companion.tick()
    reply = companion.say("what did you do while I was out")
    assert "” (Library: Chess)" in reply.text and reply.recalled[1].text[:30] in reply.text
    assert companion.say("What did you do yesterday?").text.startswith("I did nothing of my own yesterday.")
    assert len(model.chats) == 1


def test_what_it_says_that_it_can_do_works(companion, model):
    assert "“Remind me Friday at 3 to call the bank”" in companion.say("So what can you do?").text
    for text in (
        "Remind me Friday at 3 to call the bank",
        "What have I got on this week?",
        "What have you been doing?",
    ):
        companion.say(text)
    assert (len(companion.reminders()), model.chats) == (1, [])


@pytest.mark.parametrize(
    ("then", "shown"),
    [
        ("Which of those comes first?", True),
        ("Thanks. Tell me more about it", True),
        ("What should I cook?", False),
        ("My loaf came out dense. Why is that?", False),
        ("It is raining.", False),
    ],
)
def test_the_model_sees_a_list_only_when_it_is_asked_about_it(week, model, then, shown):
    week.say("What's on tomorrow?")
    week.say(then)
    seen = "\n".join(message.text for message in model.chats[-1].messages)
    assert "What's on tomorrow?" not in seen
    assert ("You had just listed: Tomorrow: a reminder at 15:00: call *Dana*; " in seen) == shown


def test_a_list_that_was_asked_about_leaves_its_view_when_forgotten(week, holding):
    week.say("What's on tomorrow?")
    week.say("Which of those comes first?")
    week.forget("Dana")
    week.close()
    assert holding("Dana") == []
