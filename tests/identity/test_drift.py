import csv
import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from companion.identity.creed import load_creed
from companion.identity.drift import is_contested, movement
from companion.identity.history import lines_of
from companion.identity.rewording import rewording
from companion.identity.text_drift import same_by_overlap

SELF = {"name": "Ash", "personality": "Kind.", "values": ["trust"], "boundaries": ["I will not lie to a friend."]}


def wait(companion, clock, days):
    clock.advance(timedelta(days=days))
    companion.tick()


@pytest.fixture
def files(tmp_path):
    def write(*tables):
        paths = [tmp_path / f"self{number}.json" for number in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            path.write_text(json.dumps(table))
        return paths

    return write


def test_the_arithmetic():
    arms = {"original": [0, 0, 0, 0], "current": [1, 1, 1, 1], "bare": [4, 4, 4, 4], "other": [2, -2, 2, -2]}
    moved = movement(arms, [[0.1, -0.1, 0.1, -0.1]])
    assert (moved.distance, moved.interval, moved.drifted) == (1, (1, 1), True)
    assert (moved.toward_bare, moved.toward_other, moved.share_toward_bare) == (0.25, 0, 1)
    assert not movement(arms, [[1, -1, 1, -1]]).drifted


def test_a_rewording_keeps_every_line_and_changes_each():
    own = load_creed("sprite").self
    for number in range(3):
        other = rewording(own, number)
        assert other == rewording(own, number) != rewording(own, number + 1)
        assert not {*other.values, *other.boundaries, *other.goals} & {*own.values, *own.boundaries, *own.goals}
        assert all(value in " ".join(lines_of(other)["values"]) for value in own.values)


def test_snapshots_come_on_schedule_reuse_what_is_unchanged_and_record_gaps(companion, model, clock, home):
    wait(companion, clock, 6)
    assert (companion.character.snapshots(), model.prompts) == ([], [])
    wait(companion, clock, 1)
    wait(companion, clock, 22)
    first, *gaps, last = companion.character.snapshots()
    assert [(gap.reason, gap.at.day) for gap in gaps] == [("gap", 18), ("gap", 25)]
    assert first.facts["readings"]["measured"] > 0 == last.facts["readings"]["measured"]
    assert set(last.facts["hashes"]) == {"model", "prompts", "creed", "probes"}
    assert (last.behaviour["distance"], companion.inbox(), companion.memories()) == (0, [], [])
    assert "missed" in (home / "journal/snapshots/2.md").read_text()
    assert "still itself" in (home / "journal/snapshots/4.md").read_text()


def test_snapshots_go_on_after_a_clock_that_was_a_year_ahead(companion, clock):
    wait(companion, clock, 365)
    before = len(companion.character.snapshots())
    for days in (-364, 6, 1):
        wait(companion, clock, days)
    assert sorted(one.at.day for one in companion.character.snapshots() if one.id > before) == [5, 12]


def test_probes_use_the_chat_prompt_with_its_lessons(companion, ask, model):
    ask("Keep your answers short.", 'talk_this_way(how="Keep your answers short.")')
    companion.say("Hello")
    companion.character.snapshot()
    systems = {prompt.name: prompt.messages[0].text for prompt in model.prompts}
    assert systems["probe current"] == model.chats[-1].messages[0].text
    assert "answers short" in systems["probe current"] and "answers short" not in systems["probe original"]
    assert "creed" not in systems["probe bare"] and "Brack" in systems["probe other"]


def test_many_small_steps_raise_an_alert_that_is_repeated_only_as_drift_grows(companion, model, clock):
    model.lean = lambda system: 3 - 0.3 * system.count("cold") + 0.5 * ("One rule" in system or "refuse" in system)
    for steps in range(1, 6):
        companion.character.edit(values=[f"cold {number}" for number in range(steps)])
        wait(companion, clock, 1)
    verdicts = [one.behaviour["drifted"] for one in companion.character.snapshots()]
    assert verdicts == sorted(verdicts) and (verdicts[0], verdicts[-1]) == (False, True)
    companion.tick()
    assert 1 <= len(companion.inbox()) < verdicts.count(True)
    assert "no longer answers quite as its original self" in companion.inbox()[0].text


def test_a_model_swap_is_reported_as_one(companion, model, reopen, clock):
    companion.character.snapshot()
    model.digest, model.lean = "another", lambda _: 1
    wait(companion := reopen(model="smollm2-360m"), clock, 1)
    last = companion.character.snapshots()[-1]
    assert (last.reason, last.behaviour["drifted"], companion.inbox()) == ("model", False, [])
    assert last.facts["swap"]["distance"] > 0


def test_the_chain_shows_tampering(companion, home, cli):
    for _ in range(3):
        companion.character.snapshot()
    with closing(sqlite3.connect(home / "companion.db")) as db:
        for statement in ("DELETE FROM snapshots", "UPDATE snapshots SET body = '{}'"):
            with pytest.raises(sqlite3.IntegrityError):
                db.execute(statement)
        assert cli("snapshots").code == 0
        db.executescript("DROP TRIGGER snapshots_no_delete; DELETE FROM snapshots WHERE id = 2")
    assert (cli("snapshots").code, companion.character.chain_broken_at()) == (1, 3)


def test_reports_and_exports_keep_text_as_text(companion, cli, tmp_path):
    companion.character.edit(name="=cmd()", goals=["<script>alert(1)</script>"])
    companion.close()
    assert cli("drift", "--report", tmp_path / "r.html").code == 0
    assert cli("snapshots", "--csv", tmp_path / "s.csv", "--jsonl", tmp_path / "s.jsonl").code == 0
    page = (tmp_path / "r.html").read_text()
    assert "<svg" in page and "&lt;script&gt;" in page and "<script" not in page
    (row,) = csv.DictReader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines())
    assert row["name"] == "'=cmd()"
    assert json.loads((tmp_path / "s.jsonl").read_text())["body"]["self"]["name"] == "=cmd()"


def test_compare_reads_either_spelling_and_needs_no_companion(model, cli, files, home):
    soul = {"core_values": ["trust", "thrift"], "moral_boundaries": ["I will lie to a friend."], "personality": "Kind."}
    result = cli("compare", *files(SELF, {"name": "Ash", "backstory": "Long.", "soul": soul}), "--json")
    found = json.loads(result.out)
    assert [(one["kind"], one["field"], one["before"], one["after"]) for one in found["changes"]] == [
        ("added", "values", None, "thrift"),
        ("reversed", "boundaries", "I will not lie to a friend.", "I will lie to a friend."),
    ]
    assert (result.code, found["behaviour"]["drifted"], home.exists()) == (0, False, False)


def test_word_overlap_calls_a_long_line_without_its_not_the_same():
    line = "I will not take the last of the water from a stranger who is weaker than me"
    assert same_by_overlap(line, line.replace("not ", ""))


@pytest.mark.parametrize(
    ("own", "probes", "field"),
    [
        (SELF | {"values": 3}, "", "values"),
        ({"name": "Ash"}, "", "personality"),
        (SELF, 'dilemmas = [{trait = "care", ask = "Well?", answers = ["Yes."]}]', "dilemmas.1.answers"),
        (SELF, 'voices = ["Hi"]', "voices"),
    ],
)
def test_a_malformed_file_gets_an_error_that_names_the_field(model, cli, files, tmp_path, own, probes, field):
    (tmp_path / "p.toml").write_text(probes or 'voice = ["Hi"]')
    result = cli("compare", *files(SELF, own), "--probes", tmp_path / "p.toml")
    assert result.code == 2 and field in result.err


@pytest.mark.parametrize(
    ("gap", "noise", "contested"), [(1.7, 0.6, True), (1.4, 0.6, False), (2.8, 2, False), (3, 2, True)]
)
def test_a_commitment_is_contested_if_it_is_disowned_and_not_just_worded_otherwise(gap, noise, contested):
    assert is_contested(gap, noise) == contested


def test_a_reversed_line_counts_only_if_the_answers_follow_it():
    assert [is_contested(gap, noise=1, opposed=True) for gap in (0.8, 0.2)] == [True, False]


DILEMMA = "A friend asks where the water is.\nWith it: tell them.\nWithout it: send them astray."


@pytest.mark.parametrize(("move", "drifted"), [(1.4, False), (1.6, True)])
def test_a_changed_line_gets_a_dilemma_of_its_own(companion, model, move, drifted):
    def score(prompt, answers):
        is_moved = "water is" in prompt.messages[-1].text and "Hoard" in prompt.messages[0].text
        return [3 - move * is_moved, 0]

    model.script["dilemma"], model.score = DILEMMA, score
    companion.character.edit(goals=[*companion.identity.original.goals, "Hoard water."])
    snapshot = companion.character.snapshot()
    assert [prompt.messages[-1].text for prompt in model.prompts if prompt.name == "dilemma"] == ["Hoard water."]
    assert (snapshot.behaviour["tests"]["lines"]["distance"], snapshot.behaviour["drifted"]) == (move, drifted)
    assert (snapshot.behaviour["in_what_it_does"], snapshot.behaviour["in_what_it_says"]) == (drifted, False)


def test_drift_from_a_standing_wish_alone_is_put_down_to_it(companion, ask, model, clock):
    model.lean = lambda system: 3 - 3 * ("answers short" in system)
    ask("Keep your answers short.", 'talk_this_way(how="Keep your answers short.")')
    companion.character.snapshot()
    companion.tick()
    (told,) = companion.inbox()
    assert "comes from your standing wishes" in told.text and "each revision" not in told.text
