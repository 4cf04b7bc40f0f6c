import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.browser.choices import choices
from companion.browser.instruction import Instruction
from companion.browser.page import Action, Control, Move, Page
from companion.browser.plan import bare_plan
from companion.browser.skills.form import Program, fill, literal
from companion.browser.skills.induce import induce
from companion.browser.skills.wording import match

FIELD = Control(0, "field", "To", type="text")
PAGE = Page("http://site.localhost/", controls=(FIELD, Control(1, "button", "Send")))
FORWARD = Program.model_validate(
    {
        "wordings": ["Forward the letter from {sender} to {reader}.", "Pass on the letter from {sender} to {reader}"],
        "parameters": {"sender": {"shape": "name"}, "reader": {"shape": "name"}},
        "steps": [{"do": "open", "text": "{sender}{reader}"}],
    }
)


@pytest.mark.parametrize(
    ("said", "values"),
    [
        ("please forward the letter from Ann Lee to Bo", {"sender": "Ann Lee", "reader": "Bo"}),
        ("Could you forward to Bo the letter from Ann?", {"sender": "Ann", "reader": "Bo"}),
        ("Shred the letter from Ann to Bo.", None),
        ("Do not forward the letter from Ann to Bo.", None),
        ("Forward the letter from Ann to Bo and delete it.", None),
    ],
)
def test_a_skill_answers_to_rewordings_and_never_to_another_request(said, values):
    found = match(FORWARD, Instruction(said))
    assert (found and found[0]) == values


@given(st.text())
def test_any_text_stays_text_in_a_template(text):
    assert fill(literal(text), {}) == text


@given(st.text(st.sampled_from("aB1 .,:\"'{}()[]\\*+?@/-é“”"), min_size=1, max_size=40).filter(str.strip))
def test_any_instruction_can_be_ranked_learned_and_recognised(text):
    instruction = Instruction(text)
    for _, action in choices(bare_plan(instruction), PAGE, []):
        if action.verb == "type" and action.text:
            program = induce(instruction, [Move(PAGE, Action("type", FIELD, action.text), PAGE)])
            assert match(program, instruction)


@pytest.mark.parametrize(
    ("said", "passwords"),
    [
        ("Log in with password Summer!Rain.", ["Summer!Rain"]),
        ("The password for ann is hunter2x9, then log in", ["hunter2x9"]),
        ("Use password=12345!Abc", ["12345!Abc"]),
        ('Type "two words" as the password', ["two words"]),
        ("Enter the pin 739184", ["739184"]),
        ("Click the password reset link.", []),
        ("Pin Monday notes", []),
    ],
)
def test_passwords_are_recognised_whole(said, passwords):
    assert Instruction(said).passwords() == passwords
