import json
from pathlib import Path

import pytest

from companion import ModelError
from companion.lab.scenario import load_scenario
from companion.lab.simulation import Setup
from companion.lab.sweep import over_seeds
from companion.life.character.watching import Watcher

SCENARIO = """
start = 2027-03-01T20:00:00
hours = 7
stretches = [{ at = 0.5, activity = "away", idle = true }]
messages = [{ at = 0, text = "I love chess." }, { at = 0.25, text = "Good night." }]
errands = [{ at = 0, task = "like" }]
"""


@pytest.fixture
def scenario(tmp_path, model):
    model.tells("I love chess.", "interest", topic="chess")
    (tmp_path / "day.toml").write_text(SCENARIO)
    return tmp_path / "day.toml"


def test_a_run_that_is_cut_short_resumes_and_reports(model, cli, scenario, tmp_path, home):
    def fails_once(prompt):
        if "Good night" in prompt.messages[-1].text:
            model.script["chat"] = "I see."
            raise ModelError("The model process crashed.")
        return "I see."

    model.script["chat"], out = fails_once, tmp_path / "out"
    assert cli("simulate", scenario, "--out", out, "--no-exam").code == 2
    assert cli("simulate", scenario, "--out", out, "--no-exam").code == 0
    summary = json.loads((out / "summary.json").read_text())
    assert summary["periods"][0]["tasks"] | {"mastery": 0} == {
        "user": 1,
        "curiosity": 1,
        "mastery": 0,
        "relatedness": 0,
        "coherence": 1,
    }
    assert (len(summary["beta"]), summary["journal"]["faults"], summary["drift"]["drifted"]) == (85, [], False)
    assert (out / "journal/talk/2027-03-01.md").read_text().count("**You:** I love chess.") == 1
    assert (out / "report.html").read_text().count("<svg") == 4
    assert not home.exists()
    assert "other than this run" in cli("simulate", scenario, "--out", out, "--off", "skills").err


def test_a_model_that_cannot_be_probed_is_still_reported(cli, scenario, tmp_path, monkeypatch):
    monkeypatch.setattr(Watcher, "can_measure", lambda _: False)
    assert cli("simulate", scenario, "--out", tmp_path / "out", "--seeds", "1", "--no-exam").code == 0
    assert [run["drift"] for run in json.loads((tmp_path / "out/summary.json").read_text())["runs"]] == [None]
    assert "not measured" in (tmp_path / "out/report.html").read_text()


def test_a_sweep_makes_independent_runs(model, cli, scenario, tmp_path):
    scenario.write_text(SCENARIO.replace("hours = 7", "hours = 1").split("errands")[0])
    options = ["--thresholds", "40,80", "--off", "drives", "--no-exam", "--json"]
    runs = json.loads(cli("simulate", scenario, "--out", tmp_path / "out", *options).out)["runs"]
    assert [(run["reflection_threshold"], run["verified_goals"]) for run in runs] == [(40, 0), (80, 0)]
    assert all((tmp_path / "out" / run["folder"] / "report.html").exists() for run in runs)


@pytest.mark.parametrize(
    ("old", "new", "cause"), [('"like"', '"fly"', "errands.1.task"), ("at = 0.25", "at = 9", "hour 9")]
)
def test_a_bad_scenario_names_its_fault(cli, scenario, tmp_path, old, new, cause):
    scenario.write_text(SCENARIO.replace(old, new))
    result = cli("simulate", scenario, "--out", tmp_path / "out")
    assert (result.code, cause in result.err, (tmp_path / "out").exists()) == (2, True, False)


def test_any_setting_is_swept_over_seeds_and_no_prompt_is_answered_twice(model, cli, scenario, tmp_path):
    (tmp_path / "owls.md").write_text("Owls hunt by ear.")
    text = SCENARIO.replace("hours = 7", 'hours = 1\nsources = ["owls.md"]\nsettings = { life.off = "drives" }')
    scenario.write_text(text.split("errands")[0])
    options = ["--seeds", "1,2", "--vary", "life.messages_per_day=0,1", "--no-exam", "--json"]
    result = cli("simulate", scenario, "--out", (out := tmp_path / "out"), *options)
    groups = json.loads(result.out)["groups"]
    assert [(group["settings"], group["seeds"]) for group in groups] == [
        ({"life.messages_per_day": n}, 2) for n in (0, 1)
    ]
    assert groups[0]["measures"]["revisions"] == {"mean": 0, "interval": [0, 0], "of": 2}
    assert "threshold of 150 cannot be reached" in result.err
    first, second = (out / f"seed-1-threshold-150-life.messages_per_day-{n}" for n in (0, 1))
    assert (first / "prompts.jsonl").read_text() == (second / "prompts.jsonl").read_text()
    assert "I love chess." in (first / "prompts.jsonl").read_text()
    assert len(model.chats) == 4
    assert "owls.md" in cli("--home", first / "home", "sources").out


def test_an_interval_is_students():
    assert over_seeds([1, 2, 6]) == {"mean": 3, "interval": [-3.57, 9.57], "of": 3}
    assert (over_seeds([4])["interval"], over_seeds([])["mean"]) == (None, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--vary", "life.messages_per_day=1,lots"], "messages_per_day"),
        (["--set", "life.paused"], "needs a setting and its value"),
        (["--source", "nowhere.zim"], "nowhere.zim"),
    ],
)
def test_a_bad_option_is_refused_before_anything_runs(cli, scenario, tmp_path, options, cause):
    result = cli("simulate", scenario, "--out", tmp_path / "out", *options)
    assert (result.code, cause in result.err, (tmp_path / "out").exists()) == (2, True, False)


def test_the_shipped_fortnight_can_pass_every_threshold():
    setup = Setup(load_scenario(Path("fortnight")))
    assert (setup.out_of_reach(), [Path(one).is_dir() for one in setup.scenario.sources]) == ([], [True])
    assert Setup(load_scenario(Path("short"))).out_of_reach() != []
