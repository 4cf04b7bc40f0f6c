"""The lab's kernel. The model is scripted, so these prove what is stored, repeated and refused."""

import csv
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

from companion import ModelError
from companion.lab.kernel.record import recording
from companion.lab.studies.study import SHIPPED, load_study

EXAMPLES = Path(__file__).parents[2] / "examples" / "lab"
PERSONA = "out/persona-seed-1.db"


@pytest.mark.parametrize("study", SHIPPED)
def test_every_study_runs_with_no_model_and_repeats_exactly(study, lab, cli, model, tmp_path):
    summary = lab(study, seeds=2)
    assert summary["results"] == lab(study, seeds=2, out="again")["results"] and model.prompts == []
    arms = summary["results"]["arms"]
    assert {arm["policy"] for arm in arms.values()} == {"scripted", "random"} and summary["results"]["pilot"]
    assert arms["scripted"]["measures"][summary["results"]["outcome"]]["of"] == 2
    assert set(arms["scripted"]["measures"]) <= set(load_study(study).world.measures)
    assert [cli("lab", "replay", tmp_path / "out" / name).code for name in summary["runs"][:2]] == [0, 0]


@pytest.mark.parametrize("study", SHIPPED)
def test_every_study_runs_on_a_model_and_replays_without_it(study, lab, cli, agents, encoder, tmp_path):
    summary = lab(study, *(f"--arm={arm}" for arm in list(load_study(study).file.arms)[:2]), policy="model")
    assert agents.prompts
    agents.script.clear()
    encoder.embed = None
    assert [cli("lab", "replay", tmp_path / "out" / name).code for name in summary["runs"]] == [0, 0]


def test_a_decision_is_drawn_from_stored_chances_after_the_rules_and_the_self(lab, agents, query):
    lab("desert", "--arm=persona", policy="model")
    rows = query(PERSONA, "SELECT chances, choice FROM decisions WHERE choice IS NOT NULL")
    assert all(math.isclose(sum(json.loads(chances).values()), 1, abs_tol=1e-4) for chances, _ in rows)
    assert len({choice for _, choice in rows}) > 2
    systems = {prompt.messages[0].text for prompt in agents.prompts if prompt.name.startswith("agent")}
    assert len({text.partition("\n\nYou are ")[0] for text in systems}) == 1 < len(systems)
    stored = {
        json.loads(row[0])["messages"][0][1]
        for row in query(PERSONA, "SELECT prompt FROM calls WHERE name LIKE 'agent%'")
    }
    assert stored == systems


@pytest.mark.parametrize("fault", ["raises", "ties"])
def test_a_failed_call_stops_the_run_and_it_resumes_with_nothing_asked_twice(fault, lab, cli, agents, tmp_path):
    whole, asked, act = (
        lab("town", "--arm=full", policy="model", out="whole"),
        len(agents.prompts),
        agents.script["agent"],
    )

    def failing(prompt):
        if len(agents.prompts) < asked + 30 or prompt.opening != "Answer:":
            return act(prompt)
        if fault == "raises":
            raise ModelError("The model crashed.")
        return "none of them"

    agents.script["agent"] = failing
    small = ["--set=agents=4", "--set=days=1", "--set=threshold=12", "--arm=full", "--seeds=1"]
    result = cli("lab", "run", "town", "--out", tmp_path / "out", *small)
    assert result.code == 2 and ("crashed" if fault == "raises" else "same score") in result.err
    assert "so far went as they were" in cli("lab", "replay", tmp_path / "out/full-seed-1.db").out
    if fault == "raises":
        agents.script["agent"] = act
        assert lab("town", "--arm=full", policy="model")["results"] == whole["results"]
        assert len(agents.prompts) == 2 * asked + 1


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE decisions SET choice = 'wait' WHERE turn = 3",
        "DELETE FROM events WHERE turn = 2",
        "DELETE FROM calls WHERE turn = 4",
        "DELETE FROM turns WHERE turn = 7",
        "UPDATE run SET outcome = json_set(outcome, '$.measures.survivors', 99)",
        "UPDATE run SET spec = json_set(spec, '$.seed', 2)",
    ],
)
def test_a_replay_finds_a_file_that_was_altered(edit, lab, cli, agents, query, tmp_path):
    lab("desert", "--arm=persona", policy="model")
    query(PERSONA, edit)
    before = (tmp_path / PERSONA).read_bytes()
    result = cli("lab", "replay", tmp_path / PERSONA, "--json")
    assert (result.code, json.loads(result.out)["exact"], (tmp_path / PERSONA).read_bytes()) == (1, False, before)


def test_a_fork_keeps_the_past_and_changes_what_follows(lab, cli, query, tmp_path):
    lab("desert", "--arm=persona", "--set=turns=12")

    def forked(name, *changes):
        assert cli("lab", "fork", tmp_path / PERSONA, "--turn=4", "--out", tmp_path / name, *changes).code == 0
        assert cli("lab", "replay", tmp_path / name).code == 0
        return query(name, "SELECT hash FROM turns")

    original, harsher = query(PERSONA, "SELECT hash FROM turns"), forked("harsh.db", "--set=drain=9")
    assert forked("same.db") == original != forked("lucky.db", "--seed=5")
    assert harsher[:4] == original[:4] and harsher[4] != original[4]


def test_an_agent_is_interviewed_as_it_stood_and_the_file_is_unchanged(lab, cli, agents, tmp_path):
    lab("desert", "--arm=persona", policy="model")
    before, selves = (tmp_path / PERSONA).read_bytes(), []
    for turn in (["--turn=1"], []):
        assert cli("lab", "ask", tmp_path / PERSONA, "ama", "How is it?", *turn).out == "Well then, friend.\n"
        selves.append(agents.prompts[-1].messages[0].text)
    assert ["Find a way out." in text for text in selves] == [False, True]
    assert "You recall: Turn " in agents.prompts[-1].messages[1].text and (tmp_path / PERSONA).read_bytes() == before
    assert "Ama" in cli("lab", "ask", tmp_path / PERSONA, "Nobody", "Well?").err


def test_an_agent_of_a_scripted_run_says_what_it_recalls(lab, cli, model, tmp_path):
    lab("town", "--arm=full")
    assert "party at the cafe" in cli("lab", "ask", tmp_path / "out/full-seed-1.db", "Marit", "Any party?").out
    assert model.prompts == []


def test_an_estimate_asks_no_model_writes_nothing_and_grows_with_the_study(cli, model, tmp_path):
    def cost(*more):
        return json.loads(cli("lab", "run", "polarisation", "--estimate", "--json", "--set=agents=4", *more).out)

    small, large = cost("--seeds=1", "--set=rounds=2"), cost("--seeds=3", "--set=rounds=2", "--out", tmp_path / "out")
    assert (large["read"], large["runs"]) == (3 * small["read"], 15) and small["arms"]["random"]["seconds"] == 0
    assert cost("--seeds=1", "--set=rounds=4")["written"] == pytest.approx(2 * small["written"], rel=0.01)
    assert small["seconds"] > 0 and model.prompts == [] and not (tmp_path / "out").exists()


def test_a_world_in_one_file_runs_by_itself_and_in_a_study(lab, cli, agents, tmp_path):
    assert list(lab(EXAMPLES / "commons.py", policy="model")["results"]["arms"]) == ["agents", "scripted", "random"]
    results = lab(EXAMPLES / "lean-year.toml", out="lean", seeds=6)["results"]
    assert (results["pilot"], results["contrasts"]["lean"]["mean"], results["contrasts"]["lean"]["p"]) == (False, 0, 1)
    rows = list(csv.DictReader((tmp_path / "lean/results.csv").read_text("utf-8-sig").splitlines()))
    greed = [float(row["value"]) for row in rows if (row["arm"], row["measure"]) == ("random", "greed")]
    assert greed == results["arms"]["random"]["measures"]["greed"]["values"] and len(set(greed)) > 1


def test_six_seeds_that_all_differ_one_way_pass_the_sign_test(lab, tmp_path):
    arms = {"a": {}, "b": {"fish": 30}}
    study = {"world": str(EXAMPLES / "commons.py"), "outcome": "fish_left", "arms": arms}
    (tmp_path / "s.json").write_text(json.dumps(study))
    contrast = lab(tmp_path / "s.json", seeds=6)["results"]["contrasts"]["b"]
    assert contrast["p"] == pytest.approx(2 / 64, abs=1e-4) and contrast["interval"][1] < 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dessert"], "no such study"),
        (["desert", "--set=turn=3"], "did you mean 'turns'"),
        (["desert", "--set=turns=many"], "turns"),
        (["desert", "--set=turns"], "needs a setting and its value"),
        (["desert", "--set=size=4"], "too small"),
        (["desert", "--arm=other"], "has no arm"),
        (["twin", "--set=csv=missing.csv"], "missing.csv"),
        (["town", "--workers=2", "--scheduler=x"], "only one"),
    ],
)
def test_bad_input_names_its_cause_before_anything_runs(arguments, cause, cli, tmp_path):
    result = cli("lab", "run", *arguments, "--out", tmp_path / "out", "--policy=scripted")
    assert (result.code, cause in result.err, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("s.toml", 'world = "town"\noutcome = "joy"\n[arms]\na = {}', "does not measure 'joy'"),
        ("s.toml", 'world = "town"\noutcome = "came"\n[arms]\n"a b" = {}\n"A-B" = {}', "too alike"),
        ("s.toml", 'world = "town"\noutcome = "came"\n[arms]\na = { policy = "wise" }', "arms.a: policy"),
        ("s.toml", 'world = "moon"\noutcome = "came"\n[arms]\na = {}', "no such world"),
        ("w.py", "def play(run): pass", "has no MEASURES"),
        ("w.py", "def play(run:", "SyntaxError"),
    ],
)
def test_a_faulty_study_or_world_is_refused(name, text, cause, cli, tmp_path):
    (tmp_path / name).write_text(text)
    result = cli("lab", "run", tmp_path / name, "--out", tmp_path / "out", "--policy=random")
    assert result.code == 2 and cause in result.err


def test_other_runs_and_other_files_are_left_alone(lab, cli, tmp_path):
    lab("meeting")
    path = tmp_path / "out/mediator-seed-1.db"
    again = ["lab", "run", "meeting", "--out", tmp_path / "out", "--policy=scripted"]
    assert "differs in its settings" in cli(*again).err
    with recording(tmp_path / "busy.db", load_study("meeting").specs(1, "random", "", {})[0]):
        assert "another process" in cli("lab", "replay", tmp_path / "busy.db").err
    path.write_text("My notes, which are long enough to be taken for a header.")
    assert (cli(*again, "--set=pairs=1").code, cli("lab", "replay", path).code) == (2, 2)
    assert path.read_text().startswith("My notes")


def test_neither_the_window_nor_another_command_imports_the_lab():
    code = "import sys, companion.cli.main, companion_ui.window; print([m for m in sys.modules if 'lab.kernel' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_an_arm_that_is_run_later_joins_the_report(cli, tmp_path):
    for arm in ("scripted", "random"):
        ran = cli("lab", "run", "meeting", "--out", tmp_path / "out", "--arm", arm, "--policy", "scripted", "--json")
    assert list(json.loads(ran.out)["results"]["arms"]) == ["scripted", "random"]
