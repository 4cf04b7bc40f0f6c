import json
import subprocess
import sys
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
        ("vars: {name: a}\nsteps:\n  - open: ${nmae}\n", ":3: vars: unknown key 'nmae'; did you mean 'name'."),
        ("steps:\n  - include: run.yaml\n", ":2: include: "),
        ("steps:\n  - include: none.yaml\n", ":2: include: there is no file"),
        ("steps: [back]\nviewport: 10x10\n", ":2: viewport: A viewport is a width and a height"),
        ("steps: [back]\nviewport: wide\n", ":2: viewport: must be a width and a height"),
        ("steps: [back]\nlogin: none.json\n", ":2: login: there is no file"),
        ("steps:\n  - drag: a\n", ":2: steps.1: drag needs `onto`"),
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


def test_variables_and_included_files(cli, model, script, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/title.yaml").write_text(
        "vars: {end: '!'}\nsteps:\n  - type: ${title}${end}\n    into: Title\n  - expect: ${held}\n    in: Title\n"
    )
    path = script("""vars: {page: notepad, who: Ann}
steps:
  - open: ${page}
  - include: parts/title.yaml
    vars: {title: "$${who} is ${who}", held: "$${who} is Ann!"}
  - expect_js: "`${vars.who}` === 'Ann'"
""")
    assert cli("browse", path).code == 0
    run = cli("browse", path, "--var", 'who="); ${page}')
    assert run.code == 1
    assert "title.yaml:5: Expected" in run.err and 'holds "${who} is "); ${page}!"' in run.err
    assert "declares no variable 'woh'" in cli("browse", path, "--var", "woh=Bo").err


def test_a_script_with_no_variables_keeps_its_dollars(cli, model, script):
    steps = "- open: notepad\n- type: ${a} $${b}\n  into: Title\n- expect_js: document.querySelector('input').value"
    assert cli("browse", script(f"steps:\n{steps} === '$' + '{{a}} $' + '${{b}}'\n")).code == 0


def test_a_loose_match_is_reported_and_strict_matching_refuses_it(cli, model, script, tmp_path, monkeypatch):
    monkeypatch.setattr("companion.browser.naming.WAIT_SECONDS", 0)
    (tmp_path / "index.html").write_text("<button>Save and add another</button>")
    text = "site: .\nsteps:\n  - open: index.html\n  - click: Save\n"
    assert 'Loose match: "Save" was taken to mean "Save and add another".' in cli("browse", script(text)).out
    for run in (cli("browse", script(text), "--strict"), cli("browse", script(f"strict: yes\n{text}"))):
        assert run.code == 1
        assert 'The page has no "Save"; the nearest are "Save and add another"' in run.err


def test_a_trusted_server_needs_no_approval_and_a_task_with_no_check_says_so(cli, model, script, server):
    other = server({"/sent": "<p>Thanks"})
    form = "<form method=post action={}/sent><button>Send</button></form>"
    site = server({"/": form.format(""), "/away": form.format(other.url), "/sent": "<p>Thanks"})
    text = f'trust: {site.url}\nallow: {other.url}\nsteps:\n  - open: {site.url}/PAGE\n  - do: Click "Send".\n'
    run = cli("browse", script(text.replace("PAGE", "")), "--json")
    assert (run.code, len(site.posts)) == (0, 1)
    assert [step["unchecked"] for step in json.loads(run.out)["steps"]] == [False, True]
    assert (cli("browse", script(text.replace("PAGE", "away"))).code, other.posts) == (1, [])


def test_the_other_steps_and_keys(cli, model, script, server, tmp_path):
    (tmp_path / "cv.txt").write_text("x")
    page = """<title>First</title><p onmouseenter="out.append('over')" ondblclick="out.append('twice')">Word</p>
        <p id=out></p><label>File <input type=file onchange="out.append(this.files[0].name)"></label>
        <button onclick="out.append(prompt('Who?'), confirm('Sure?'))">Ask</button>
        <a href=/gone target=_blank>Gone</a> <a href=/ download=copy.html>Copy</a>"""
    site = server({"/": (page, {"set-cookie": "key=1"})})
    text = f"""allow: {site.url}
viewport: 390 x 844
steps:
  - open: {site.url}/gone
    status: 404
  - open: {site.url}
  - expect_js: innerWidth === 390 && innerHeight === 844
  - hover: Word
  - double_click: Word
  - upload: cv.txt
    into: File
  - click: Ask
    reply: Bo
  - click: Ask
    answer: no
  - expect_dialog: Sure?
  - expect: overtwicecv.txtBotruenullfalse
  - click: Gone
  - expect_status: 404
  - switch_tab: First
  - switch_tab: 2
  - close_tab
  - click: Copy
  - expect_download: copy.html
  - save_login: login.json
"""
    run = cli("browse", script(text), "--downloads", tmp_path / "got")
    assert (run.code, run.err, (tmp_path / "got/copy.html").read_text()) == (0, "", page)
    site.cookies.clear()
    assert cli("browse", script(f"allow: {site.url}\nlogin: login.json\nsteps:\n  - open: {site.url}\n")).code == 0
    assert site.cookies[0] == "key=1"


@pytest.mark.parametrize("filler", ["<table>" + "<tr><td>a<td>b<td>c<td>d" * 400 + "</table>", "<p>" + "word " * 500])
def test_a_word_at_the_end_of_a_long_page_is_seen(cli, model, script, tmp_path, filler):
    (tmp_path / "index.html").write_text(f"{filler} FATAL")
    assert cli("browse", script("site: .\nsteps:\n  - open: index.html\n  - expect_not: FATAL\n")).code == 1


def test_a_page_past_the_limit_is_not_taken_to_lack_a_word(cli, model, script, tmp_path):
    (tmp_path / "index.html").write_text(f"<p style='white-space: nowrap'>{'a' * 2_000_001}<p>FATAL")
    run = cli("browse", script("site: .\nsteps:\n  - open: index.html\n  - expect_not: FATAL\n"))
    assert run.code == 1
    assert "cannot be told. It is too large to read whole: characters past the first 2,000,000" in run.err


def test_the_fixture_leaves_a_trace_of_a_failed_test_only(tmp_path):
    (tmp_path / "test_site.py").write_text("""
import pytest
@pytest.mark.parametrize("title", ["Notepad", "Wrong"])
def test_it(companion_browser, tmp_path, title):
    browser = companion_browser()
    with browser.trace(tmp_path / "own.zip"):
        browser.open("library")
    browser.open("notepad")
    assert title in browser.read().title
""")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--companion-traces=traces",
        "--junitxml=junit.xml",
        "-p",
        "no:pytest-qt",
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    (trace,) = (tmp_path / "traces").iterdir()
    assert "1 failed, 1 passed" in run.stdout and f"playwright show-trace {trace}" in run.stdout
    assert "Wrong" in trace.name and zipfile.is_zipfile(trace) and str(trace) in (tmp_path / "junit.xml").read_text()
