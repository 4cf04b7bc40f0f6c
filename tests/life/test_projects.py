import json
from datetime import timedelta

import pytest

from companion import InputError

pytestmark = pytest.mark.usefixtures("author")
DAY = timedelta(days=1)
TOGETHER = 'start_project(form="story", about="a ferry", pace="together", parts="")'


def story(companion, parts=2, form="story"):
    number = companion.studio.start("A ferry in fog", form, parts=0).id
    for _ in range(parts):
        companion.studio.write(number)
    return companion.projects()[-1]


def last_prompt(model, name="work"):
    return [prompt for prompt in model.prompts if prompt.name == name][-1].messages[-1].text


def test_a_serial_gets_one_part_a_day_and_the_user_hears_of_it(companion, ask, live, home):
    ask(
        "Write me a story in three parts about a ferry",
        'start_project(form="story", about="a ferry", pace="days", parts="three")',
    )
    for parts in (1, 2, 3, 3):
        live(companion, 12, step=120)
        assert len(companion.projects()[0].canon) == parts
        companion.say("Hello")
        live(companion, 12, step=120)
    (project,) = companion.projects()
    assert (project.title, project.status, project.started_by, project.drafts) == ("The Ferry", "finished", "user", [])
    proposals = [(one.place, one.status) for one in project.pieces if one.role == "proposal"]
    assert sorted(proposals) == [(place, status) for place in (1, 2, 3) for status in ("chosen", "passed over")]
    assert [goal.status for goal in companion.goals() if goal.kind == "make"] == ["verified"]
    assert "part 2 of “The Ferry”" in " ".join(one.text for one in companion.inbox())
    assert "I wrote part 2" in (home / "journal/2027-01-05.md").read_text()
    assert companion.check_journal().faults == ()


def test_it_begins_a_project_of_its_own(companion, model, tell, live):
    ideas = iter(["Make: poems about your canal."] * 2)
    model.script |= {"weigh": "Some", "idea": lambda _: next(ideas, "Rest"), "steps": "write: poems in 1 parts"}
    tell("I walk by the canal.", "interest", "canal")
    live(companion, 1)
    assert [(one.form, one.started_by, one.status) for one in companion.projects()] == [
        ("poems", "companion", "finished")
    ]


def test_a_story_written_in_turns_is_no_fact_and_is_recalled_a_week_later(companion, model, ask, clock):
    ask("Let's write a story about a ferry", TOGETHER)
    model.script["joins"] = "Lines"
    reply = companion.say(model.tells("I am a pirate called Nix.", "occupation"))
    (project,) = companion.projects()
    assert [one.author for one in project.accepted] == ["companion", "user", "companion"]
    assert project.canon[2] in reply.text and "pirate called Nix" in last_prompt(model)
    clock.advance(7 * DAY)
    companion.tick()
    assert companion.beliefs() == []
    model.script |= {"recap": "Recap", "consult": "Orla and Nix."}
    text = ask("our story, where were we?", 'recall_project(which="story")').text
    assert "Orla and Nix." in text and project.canon[2] in text


def test_a_question_may_lean_on_the_sentence_before_it_and_the_story_is_not_made_up(companion, model):
    story(companion)
    asked = "Orla was on that ferry. What did she carry?"
    assert companion.say(asked).text == "The story does not say, as far as I can find."
    assert last_prompt(model, "consult").endswith(asked)


def test_a_dropped_draft_is_never_recalled_or_written_from(companion, model, ask):
    project = story(companion)
    companion.studio.drop(project.accepted[1].id)
    dropped = project.canon[1]
    assert (companion.projects()[0].canon, companion.projects()[0].drafts) == (project.canon[:1], [dropped])
    model.script["consult"] = "A ferry."
    for say in (
        lambda: ask("What is in our story?", 'recall_project(which="story")'),
        lambda: companion.say("Who is Orla?"),
    ):
        assert "Source: The Ferry" in say().text
        assert project.canon[0] in last_prompt(model, "consult") and dropped not in last_prompt(model, "consult")
    companion.studio.write(project.id)
    assert dropped not in last_prompt(model)
    assert companion.check_journal().faults == ()


def test_a_verdict_is_shown_to_the_next_part_and_changes_nothing_itself(companion, model):
    project = story(companion, 1)
    companion.studio.rate(project.accepted[0].id, good=False, comment="Too gloomy")
    companion.studio.write(project.id)
    assert 'did not like part 1. They said: "Too gloomy"' in last_prompt(model)
    assert companion.projects()[0].canon[0] == project.canon[0]


def test_the_user_may_have_the_last_part_written_from_the_other_proposal(companion, model):
    project = story(companion)
    earlier, last = (one for one in project.pieces if one.status == "passed over")
    with pytest.raises(InputError, match="not an open proposal"):
        companion.studio.prefer(earlier.id)
    companion.studio.prefer(last.id)
    assert companion.studio.write(project.id).proposal_id == last.id and last.text in last_prompt(model)
    assert companion.projects()[0].drafts == project.canon[1:]


@pytest.mark.parametrize(("form", "outdated"), [("story", [False, True]), ("poems", [False, False])])
def test_an_edit_outdates_only_what_depends_on_it(companion, form, outdated):
    companion.studio.edit(story(companion, 2, form).accepted[0].id, "Mine now.")
    (project,) = companion.projects()
    assert (project.canon[0], [project.is_outdated(one) for one in project.accepted]) == ("Mine now.", outdated)
    assert [one.place for one in project.pieces if one.status == "void"] == [2] * outdated[1]


def test_a_part_that_repeats_stays_an_attempt_and_twice_over_fails_the_goal(companion, model, live):
    model.script["work"] = lambda prompt: prompt.opening + "The same old words go round and round " * 3
    companion.studio.start("Fog", parts=2, title="Fog")
    live(companion, 30, step=120)
    (project,) = companion.projects()
    assert (len(project.canon), len(project.drafts), companion.goals()[-1].status) == (1, 2, "failed")


def test_shelving_stops_it_and_taking_it_up_carries_on(companion, live):
    number = companion.studio.start("Fog", parts=1).id
    companion.studio.shelve(number)
    live(companion, 1)
    assert companion.projects()[0].canon == []
    companion.studio.shelve(number, False)
    live(companion, 1)
    assert companion.projects()[0].status == "finished"


def test_undo_takes_back_a_project_that_chat_began(companion, ask):
    companion.undo(ask("Let's write a story about a ferry", TOGETHER).actions[0].id)
    assert (companion.projects(), companion.check_journal().faults) == ([], ())


def test_forgetting_and_export_reach_it_and_text_stays_text(companion, holding, tmp_path):
    project = story(companion, 1)
    companion.studio.add(project.id, "# Zuleika <b>waved</b>.")
    companion.export(tmp_path / "out")
    assert "## Part 2\n\n\\# Zuleika \\<b\\>waved" in (tmp_path / "out/projects/1.md").read_text()
    companion.studio.start("Poems for Zuleika", "poems")
    assert "Projects erased with it: 1." in companion.forget("Zuleika").others
    assert [one.canon for one in companion.projects()] == [project.canon]
    companion.close()
    assert holding("Zuleika") == []


@pytest.mark.parametrize(
    "given", [(" ",), ("a" * 1001,), ("Fog", "opera"), ("Fog", "story", 101), ("Fog", "story", -1)]
)
def test_bad_input_starts_nothing(companion, given):
    with pytest.raises(InputError):
        companion.studio.start(*given)
    assert (companion.projects(), companion.goals()) == ([], [])


def test_the_command_starts_writes_lists_and_exports(cli, tmp_path):
    assert "## Part 1" in cli("projects", "--start", "A ferry", "--write").out
    (listed,) = json.loads(cli("projects", "--json").out)
    assert (listed["title"], listed["started_by"], len(listed["canon"]), listed["drafts"]) == (
        "The Ferry",
        "user",
        1,
        [],
    )
    cli("projects", 1, "--export", tmp_path / "ferry.md")
    assert (tmp_path / "ferry.md").read_text() == cli("projects", 1).out
    assert [cli("projects", *given).code for given in ([2], ["--write"])] == [2, 2]
