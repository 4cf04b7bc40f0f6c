"""What each release stored opens whole in this one."""

import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from views import public_view

from companion.config import load_settings
from companion.home.safekeeping import restore
from companion.model.hardware import Hardware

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


def test_every_release_is_among_them():
    assert {"0.1.0", "0.2.0"} <= {path.name for path in RELEASES}


@pytest.fixture
def first_home(model, home, clock):
    clock.advance(timedelta(hours=24))
    shutil.copytree(Path(__file__).with_name("0.1.0") / "home", home)


@pytest.mark.usefixtures("first_home")
def test_the_first_releases_reminders_take_the_new_tools(model, reopen):
    companion = reopen()
    (skipped,) = companion.say(model.calls("Skip the ferns once", 'skip_reminder(which="ferns", when="")')).actions
    assert [one.due.day for one in companion.reminders()] == [18]
    companion.undo(skipped.id)
    companion.add_item("shopping", "compost")
    assert ([one.due.day for one in companion.reminders()], companion.lists()) == ([11], {"shopping": ["compost"]})
    assert companion.reply(companion.inbox()[0].id).words == companion.inbox()[0].text


@pytest.mark.usefixtures("first_home")
@pytest.mark.parametrize(("gigabytes", "offers"), [(16, [1, 0]), (4, [0, 0])])
def test_a_released_home_keeps_its_model_and_is_offered_a_better_one_once(cli, home, monkeypatch, gigabytes, offers):
    monkeypatch.setattr(Hardware, "detect", lambda: Hardware(4, gigabytes, gigabytes))
    assert [cli("say", "Hello").err.count("`companion model smollm3-3b`") for _ in range(2)] == offers
    assert load_settings(home).model.name == "smollm2-1.7b"


def test_a_new_home_that_chose_a_small_model_is_offered_none(model, reopen, monkeypatch):
    monkeypatch.setattr(Hardware, "detect", lambda: Hardware(4, 16, 12))
    assert reopen(model="smollm2-1.7b").better_model() is None
