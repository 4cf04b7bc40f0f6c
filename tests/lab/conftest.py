import json
import sqlite3
from contextlib import closing
from itertools import takewhile
from random import Random
from string import ascii_uppercase

import pytest

SMALL = {
    "desert": ["preset=crowded", "agents=4", "turns=6", "threshold=8"],
    "town": ["agents=4", "days=1", "threshold=12"],
    "herding": ["posts=3", "people=2", "live=20", "steps=4", "crowd=1000"],
    "spread": ["agents=20", "steps=5", "waking=0.4"],
    "polarisation": ["agents=4", "rounds=2"],
    "meeting": ["pairs=1"],
    "twin": ["people=3", "questions=2"],
    "studio": ["rounds=4", "threshold=8"],
}
PART = "The heron stood in the cold river for {} years, and waited there until the last of the weather had gone by."


def number(prompt):
    return Random(repr(prompt.messages)).getrandbits(32)


@pytest.fixture
def agents(model):
    """A model whose choices differ with the prompt, and which finds a reason to change at every reflection."""

    def act(prompt):
        listed = [line[0] for line in prompt.messages[-1].text.splitlines() if line[:1].isupper() and line[1:3] == ". "]
        letters = list(takewhile(listed.__contains__, ascii_uppercase))
        return f" {letters[number(prompt) % len(letters)]}" if prompt.opening == "Answer:" else '"Well then, friend."'

    def work(prompt):
        return prompt.opening + PART.format(" ".join(f"w{number(prompt) + len(model.prompts) + n}" for n in range(20)))

    model.script |= {"agent": act, "work": work, "lab_importance": "6", "support": "Yes"}
    model.script |= {"lab_insight": "I keep going on.", "lab_revision": "Add a goal: Find a way out."}
    return model


@pytest.fixture
def lab(cli, tmp_path):
    """Runs a study at a small size, and returns its summary."""

    def run(study, *more, out="out", seeds=1, policy="scripted"):
        small = [part for one in SMALL.get(study, ()) for part in ("--set", one)]
        options = ["--out", tmp_path / out, "--seeds", seeds, "--policy", policy, "--json"]
        result = cli("lab", "run", study, *options, *small, *more)
        assert result.code == 0, result.err
        return json.loads(result.out)

    return run


@pytest.fixture
def query(tmp_path):
    def rows(file, sql):
        with closing(sqlite3.connect(tmp_path / file)) as db, db:
            return db.execute(sql).fetchall()

    return rows
