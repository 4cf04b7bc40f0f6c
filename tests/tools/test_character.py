"""Changing how it talks or who it is, when asked in chat."""

import pytest

LASTING = [
    ('talk_this_way(how="never mention ferrets")', "never mention ferrets"),
    ('add_to_self(part="personality", line="Sarcastic.")', "Sarcastic."),
    ('add_to_self(part="goals", line="Learn about ferrets.")', "Learn about ferrets."),
]


def system_prompt(companion, model):
    companion.new_conversation()
    companion.say("Hello")
    return model.chats[-1].messages[0].text


@pytest.mark.parametrize(("call", "line"), [*LASTING, ('rename(name="pickle")', "Pickle")])
def test_a_request_is_granted_once_and_an_undo_takes_all_of_it_back(companion, ask, model, call, line):
    before = system_prompt(companion, model)
    (action,) = ask("Do this for me", call).actions
    companion.retry()
    companion.tick()
    assert system_prompt(companion, model).count(line) == 1
    companion.undo(action.id)
    assert system_prompt(companion, model) == before


@pytest.mark.parametrize("between", [[], ["Nice day"]])
def test_an_instruction_that_is_undone_leaves_the_running_conversation(companion, ask, model, between):
    companion.say("Hello")
    (action,) = ask("Do this for me", LASTING[0][0]).actions
    for text in between:
        companion.say(text)
    companion.undo(action.id)
    companion.say("Still nice")
    assert "ferrets" not in repr(model.chats[-1])
    assert "Hello" in model.chats[-1].messages[1].text


def test_a_revision_has_the_request_as_its_cause(companion, ask):
    value = companion.identity.current.values[0]
    (action,) = ask(f"Drop {value} from your values", f'drop_from_self(part="values", line="{value}")').actions
    (revision,) = companion.character.revisions()
    assert (revision.author, revision.removed, "Drop" in revision.cause) == ("request", (("values", value),), True)
    companion.undo(action.id)
    assert value in companion.identity.current.values


def test_a_line_that_it_does_not_have_is_not_dropped(companion, ask):
    assert not ask("Drop avarice", 'drop_from_self(part="values", line="avarice")').actions[0].ok
    assert companion.character.revisions() == []


@pytest.mark.parametrize(("call", "line"), LASTING)
def test_the_guardian_can_refuse(companion, ask, model, call, line):
    lenient = model.script["guard"]
    model.script["guard"] = lambda prompt: "Yes" if line in prompt.messages[-1].text else lenient(prompt)
    assert "creed" in ask("Do this for me", call).text
    assert line not in system_prompt(companion, model)


def test_it_asks_for_the_name(companion, ask, model):
    ask("Could I rename you?", 'rename(name="")')
    companion.say(model.reads("Pickle", answers="Answer"))
    assert (companion.identity.current.name, companion.history()[-1].speaker) == ("Pickle", "Pickle")


def test_a_request_leaves_other_lessons_and_other_traits_alone(companion, ask, model):
    for number, (call, _) in enumerate(LASTING):
        ask(f"Do this, number {number}", call)
    system = system_prompt(companion, model)
    assert [system.count(line) for _, line in LASTING] == [1, 1, 1]
    assert companion.identity.original.personality in system
