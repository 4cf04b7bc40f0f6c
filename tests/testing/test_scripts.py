import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setattr("companion.testing.runner.WAIT_SECONDS", 0.1)

    def write(text):
        (tmp_path / "run.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "run.yaml"

    return write


def test_the_examples_pass_and_a_second_run_needs_no_model(cli, model):
    assert cli("browse", EXAMPLES / "exact.yaml").code == 0
    assert not model.prompts
    runs = [json.loads(cli("browse", EXAMPLES / "tasks.yaml", "--json").out) for _ in range(2)]
    assert [(run["passed"], any(step["model_calls"] for step in run["steps"])) for run in runs] == [
        (True, True),
        (True, False),
    ]
    assert 'click "Add" near {row}' in cli("skills").out


def test_a_failure_names_its_line_in_every_report_and_no_report_has_the_password(cli, model, script, tmp_path):
    text = (EXAMPLES / "exact.yaml").read_text().replace("site: shop", f"site: {EXAMPLES / 'shop'}")
    path, junit, trace = script(text.replace("Hello, ann.", "Hello <&> bo")), tmp_path / "j.xml", tmp_path / "t.zip"
    run = cli("browse", path, "--json", "--junit", junit, "--trace", trace, "--screenshots", tmp_path / "shots")
    assert run.code == 1
    assert f'{path}:12: Expected the page to have "Hello <&> bo"' in run.err
    assert [step["status"] for step in json.loads(run.out)["steps"]] == ["passed"] * 5 + ["failed"] + ["skipped"] * 3
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("9", "1", "3")
    assert suite.find("testcase[failure]").get("name") == "line 12: expect Hello <&> bo"
    with zipfile.ZipFile(trace) as archive:
        traced = b"".join(map(archive.read, archive.namelist()))
    assert b"Corner shop" in traced
    assert b"not-a-real-password" not in traced + (run.out + run.err).encode() + junit.read_bytes()
    assert len(list((tmp_path / "shots").iterdir())) == 6


def test_values_stay_as_typed(cli, model, script):
    steps = "".join(
        f"  - Type: {text}\r\n    Into: Title\r\n  - expect: '{text}'\r\n    in: Title\r\n"
        for text in ("no", "007", "12:30")
    )
    assert cli("browse", script(f"\ufeffSteps:\r\n  - open: notepad\r\n{steps}  - back\r\n")).code == 0


def test_a_task_on_a_live_site_does_only_what_the_script_approves(cli, model, script, server):
    site = server({"/": "<form method=post action=/sent><button>Send</button></form>", "/sent": "<p>Thanks"})
    text = f'allow: {site.url}\nsteps:\n  - open: {site.url}\n  - do: Click "Send".\n    until: Thanks\n'
    refused = cli("browse", script(text), typed="y\n")
    assert (refused.code, site.posts) == (1, [])
    assert """`approve: ['click "Send"']`""" in refused.err
    assert cli("browse", script(text + """    approve: ['click "Send"']\n""")).code == 0
    assert len(site.posts) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps:\n  - open: a\n  - clik: b\n", ":3: steps.2: unknown key 'clik'; did you mean 'click'?"),
        ("steps:\n  - open: a\n    click: b\n", ":2: steps.1: open and click are two steps"),
        ("steps:\n  - type: a\n", ":2: steps.1: type needs `into`"),
        ("steps:\n  - click: a\n    naer: b\n", ":3: steps.1: unknown key 'naer'; did you mean 'near'?"),
        ("steps:\n  - click: #go\n", ":2: steps.1: click needs some text"),
        ("steps:\n  - do: a\n    budget: lots\n", ":3: steps.1.budget"),
        ("steps:\n  - open: a\n    open: b\n", ":3: the key 'open' is given twice"),
        ("steps:\n\t- open: a\n", ":2: is not valid YAML"),
        ("site: nowhere\nsteps: [back]\n", ":1: site: there is no folder"),
        ("steps: [back]\nallow:\n  - '*'\n", ":3: allow:"),
        ("steps: &a [*a]\n", ":1: is nested too deeply"),
        ("", ":1: steps: is missing"),
    ],
)
def test_a_broken_script_is_refused_with_its_line(cli, script, home, text, message):
    run = cli("browse", script(text))
    assert run.code == 2
    assert f"run.yaml{message}" in run.err
    assert not home.exists()


def test_sites_are_allowed_one_by_one(cli):
    assert cli("sites", "allow", "https://Example.org/page").out == "https://example.org\n"
    assert cli("sites", "allow", "localhost:8000").code == 0
    assert cli("sites", "revoke", "example.org").code == 0
    assert json.loads(cli("sites", "--json").out) == ["localhost:8000"]
    assert cli("sites", "revoke", "example.org").code == 2


def test_the_example_skill_works_and_a_script_can_practise(cli, model, script):
    assert cli("skills", "import", EXAMPLES / "skills.yaml").out == "Imported 1.\n"
    model.script.clear()
    steps = ("open: index.html", "click: Log in", "do: Put Tea and Honey in the basket.", "expect: Tea, Honey")
    assert cli("browse", script(f"site: {EXAMPLES / 'shop'}\nsteps:\n" + "".join(f"- {s}\n" for s in steps))).code == 0
    practise = """steps:
    - practise: breathe?episode={n}
      instruction: "`Start an exercise of ${[3, 10, 20][episode % 3]} breaths.`"
      verify: state.breaths === [3, 10, 20][episode % 3]"""
    assert cli("browse", script(practise)).code == 0
    assert json.loads(cli("skills", "--json").out)[1]["trusted"]
