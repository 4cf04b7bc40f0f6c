import json
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("model")


def test_say_creates_the_default_companion_and_recall_finds_it(cli, model):
    assert cli("say", model.tells("My sister moved to Porto.", "person")).out == "I see.\n"
    (found,) = json.loads(cli("recall", "sister", "-k", 1, "--json").out)
    assert list(found) == ["id", "text", "speaker", "at", "source"]
    assert (found["text"], found["source"]) == ("My sister moved to Porto.", "user")
    assert "Porto" in cli("beliefs").out
    assert "Porto" in cli("journal").out
    assert cli("tick").code == 0
    assert cli("journal", "1999-01-01").code == 1


def test_init_takes_a_home_on_either_side_and_never_overwrites(cli, tmp_path):
    assert cli("--home", tmp_path / "a", "init", "--creed", "Heron", "--model", "smollm2-360m").out.startswith("Heron")
    again = cli("init", "--home", tmp_path / "a")
    assert (again.code, "already lives here" in again.err) == (2, True)
    doctor = cli("doctor", f"--home={tmp_path / 'a'}", "--json")
    assert json.loads(doctor.out)["model"]["path"] == str(tmp_path / "models/smollm2-360m.gguf")


def test_version_is_the_projects(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert cli("--version").out == f"Companion {project['version']}\n"


def test_chat(cli, model):
    ran = cli("chat", typed="Hello\n/retry\n/bad No emojis\n/off\nA secret\n/on\n/quit\nnever read\n")
    assert (ran.code, ran.out.count("Sprite> I see.")) == (0, 4)
    assert "No emojis" in cli("beliefs").out
    assert "secret" not in cli("journal").out


def test_forget_previews_and_asks(cli):
    cli("say", "I took up rowing.")
    declined = cli("forget", "rowing")
    assert (declined.code, "I took up rowing." in declined.out) == (1, True)
    assert json.loads(cli("forget", "rowing", "--yes", "--json").out)["erased"] == [1, 2]
    assert cli("forget", "rowing", "--yes").code == 1


def test_import_previews_and_asks(cli, tmp_path):
    (note := tmp_path / "note.md").write_text("Saw puffins.")
    assert cli("import", note, typed="n\n").code == 1
    assert "Imported 1." in cli("import", note, typed="y\n").out
    report = json.loads(cli("import", note, "--json").out)
    assert (report["new"], report["known"]) == (0, 1)


def test_a_models_escape_sequences_do_not_reach_the_terminal(cli, model):
    model.script["chat"] = "\x1b[2JHello"
    assert "\x1b" not in cli("say", "Hi").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["init", "--creed", "nobody"], "nobody: no such file"),
        (["init", "--model", "card.json"], "card.json: is not a GGUF"),
        (["init", "--model", "gpt"], "smollm2-1.7b"),
        (["import", "card.json"], "init --card"),
        (["recall", "x"], "no companion lives here"),
        (["config", "model.threads", "lots"], "model.threads"),
        (["forget"], "either a text or --id"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(cli, tmp_path, home, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "card.json").write_text('{"name": "Mira", "personality": "Gruff"}')
    ran = cli(*arguments)
    assert (ran.code, ran.err.count("\n"), cause in ran.err) == (2, 1, True)
    assert not home.exists()
