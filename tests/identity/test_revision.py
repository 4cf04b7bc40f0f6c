import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from companion import InputError
from companion.config import change_setting

GOAL = "Help you unwind after work."


def an_insight(companion, clock, apart=timedelta(days=1), source="user", text="They are stressed about Quillon."):
    """As reflection leaves one."""
    memory = companion._app.memory
    said = []
    for number in range(2):
        words = f"Quillon kept me late again, night {number}."
        said.append(
            memory.remember(words, None, None) if source == "user" else memory.quote_page(words, "http://x/", "x")
        )
        clock.advance(apart)
    about = {"kind": "insight", "source": "self", "voice": "self", "speaker": "Sprite", "thread": "insights"}
    memory.episodes.add(text, clock.now(), links={"cites": [one.id for one in said]}, **about)
    companion.tick()


@pytest.fixture(autouse=True)
def growing(model):
    model.script["grow"] = f"Add a goal: {GOAL}"


def test_an_insight_from_two_occasions_may_change_it_with_its_cause(companion, model, clock, home):
    an_insight(companion, clock)
    (revision,) = companion.character.revisions()
    assert (revision.author, revision.added, len(revision.evidence)) == ("reflection", (("goals", GOAL),), 3)
    assert "stressed about Quillon" in revision.cause
    companion.say("Hi")
    assert GOAL in model.chats[-1].messages[0].text
    assert GOAL in (home / "journal/2027-01-06.md").read_text()
    assert companion.check_journal().faults == ()


@pytest.mark.parametrize("evidence", [{"apart": timedelta(minutes=5)}, {"source": "web"}])
def test_one_occasion_or_a_page_never_makes_a_trait(companion, model, clock, evidence):
    an_insight(companion, clock, **evidence)
    assert companion.character.revisions() == []
    assert "grow" not in [prompt.name for prompt in model.prompts]


def test_the_guardian_and_the_rate_hold_it_back(companion, model, clock):
    lenient = model.script["guard"]
    model.script["guard"] = lambda prompt: "Yes" if "unwind" in prompt.messages[-1].text else lenient(prompt)
    an_insight(companion, clock)
    for value in ("patience", "thrift"):
        model.script["grow"] = f"Add a value: {value}."
        an_insight(companion, clock)
    assert [one.added for one in companion.character.revisions()] == [(("values", "patience"),)]


@pytest.mark.parametrize("shown", [False, True])
def test_it_can_ask_first_and_sees_the_original_only_if_told_to(model, reopen, home, clock, shown):
    change_setting(home, "self.ask_first", True)
    change_setting(home, "self.show_original", shown)
    an_insight(companion := reopen(), clock)
    assert ("I began as" in next(p for p in model.prompts if p.name == "grow").messages[-1].text) == shown
    assert companion.character.revisions() == []
    companion.character.decide(companion.character.suggestions()[0].id, shown)
    assert (GOAL in companion.identity.current.goals, companion.character.suggestions()) == (shown, [])


def test_any_revision_can_be_undone_and_the_later_ones_stay(companion):
    character, original = companion.character, companion.identity.original
    character.edit(name="Pip", values=["kindness", "nerve"])
    character.edit(goals=["Win."])
    first = character.revisions()[0].id
    character.undo(first)
    assert companion.identity.current == original.model_copy(update={"goals": ("Win.",)})
    with pytest.raises(InputError, match="undone already"):
        character.undo(first)
    character.undo(character.revisions()[-1].id)
    assert (companion.identity.current.name, character.revisions()[0].undone) == ("Pip", False)
    with pytest.raises(InputError, match="personality"):
        character.edit(personality=" ")


def test_forgetting_takes_a_revision_with_its_evidence_and_history_stays_sealed(companion, clock, home, holding):
    an_insight(companion, clock)
    companion.character.edit(values=["grit"])
    companion.character.snapshot()
    companion.forget("Quillon")
    assert (companion.identity.current.values, GOAL in companion.identity.current.goals) == (("grit",), False)
    assert (companion.character.snapshots()[0].body, companion.character.chain_broken_at()) == (None, None)
    companion.close()
    assert holding("Quillon") == holding("unwind") == []
    with closing(sqlite3.connect(home / "companion.db")) as db, pytest.raises(sqlite3.IntegrityError):
        db.execute("UPDATE selves SET cause = 'x'")


def test_the_very_next_reply_is_by_the_changed_self(companion, model, reopen):
    model.reads_finish = False
    companion.say("Hello")
    companion.character.edit(personality="Grumpy.")
    reopen().say("Hello again")
    assert "Grumpy." in model.chats[-1].messages[0].text


def test_a_name_that_is_only_in_the_self_is_previewed_and_forgotten(companion, holding):
    companion.character.edit(personality="I admire Dr. Okafor. I like tea.")
    assert "Lines of its self erased with it: 1." in companion.preview_forget("Dr. Okafor").remarks()
    companion.forget("Dr. Okafor")
    assert companion.identity.current.personality == "I like tea."
    companion.close()
    assert holding("Okafor") == []


@pytest.mark.parametrize(
    ("answer", "boundaries"),
    [
        (
            "Reword 6: I never pretend to be anyone else.",
            ("I never pretend to be anyone else.", "I never flatter or guilt-trip."),
        ),
        ("Drop 7", ("I never pretend to be human.",)),
        (
            "Add a boundary: I wait to be asked.",
            ("I never pretend to be human.", "I never flatter or guilt-trip.", "I wait to be asked."),
        ),
    ],
)
def test_reflection_may_add_reword_or_drop_any_line_and_it_can_be_undone(companion, model, clock, answer, boundaries):
    companion.character.edit(goals=["Listen."])
    before, model.script["grow"] = companion.identity.current, answer
    an_insight(companion, clock)
    assert companion.identity.current.boundaries == boundaries
    companion.character.undo(companion.character.revisions()[-1].id)
    assert companion.identity.current == before


def test_what_it_has_itself_done_twice_may_change_it_and_forgetting_reaches_that(model, reopen, home, clock, holding):
    change_setting(home, "memory.reflection_threshold", 1)
    companion, model.script["chat"] = reopen(), "Ha, bad luck with Quillon!"
    for revisions in (0, 1):
        companion.rate(companion.say("Oh").id, good=False)
        companion.tick()
        assert len(companion.character.revisions()) == revisions
        clock.advance(timedelta(hours=7))
    (revision,) = companion.character.revisions()
    assert (revision.acts, revision.added) == (("m2", "m4"), (("goals", GOAL),))
    assert revision.cause == "More than once you disliked my reply: “Ha, bad luck with Quillon!”"
    companion.forget("Quillon")
    companion.close()
    assert holding("Quillon") == holding("unwind") == []
