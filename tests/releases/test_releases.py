"""What each release stored opens whole in this one."""

import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from views import public_view

from companion.home.safekeeping import restore

RELEASES = [path.parent for path in Path(__file__).parent.glob("*/expected.json")]


@pytest.mark.parametrize("stored", ["home", "backup.zip"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_it_opens_whole_and_carries_on(model, reopen, home, clock, release, stored):
    clock.advance(timedelta(hours=24))
    shutil.copytree(release / stored, home) if stored == "home" else restore(home, release / stored, clock.now())
    companion, expected = reopen(), json.loads((release / "expected.json").read_text("utf-8"))
    assert all(expected.values())
    assert {key: public_view(companion)[key] for key in expected} == expected
    assert (companion.character.chain_broken_at(), companion.check_journal().faults) == (None, ())
    assert "I took up rowing." in [memory.text for memory in companion.say("Did I take up rowing?").recalled]
    companion.forget("chess")
    assert "A line of my own." in (home / "journal/2027-01-04.md").read_text("utf-8")


def test_the_first_release_is_among_them():
    assert "0.1.0" in [path.name for path in RELEASES]
