"""Forgetting, backups and exports reach actions, list items and traces."""

import json

import pytest

from companion import Companion
from companion.config import change_setting
from companion.home.safekeeping import restore


@pytest.fixture
def companion(model, reopen, home):
    change_setting(home, "chat.trace", True)
    return reopen()


@pytest.fixture
def added(ask):
    return ask("Put quixlor on the shopping list", 'add_items(list="shopping", items=["quixlor"])')


@pytest.mark.parametrize("by", ["word", "id"])
def test_forgetting_reaches_every_receipt_that_showed_an_item(companion, ask, added, holding, by):
    ask("Add eggs", 'add_items(list="shopping", items=["eggs"])')
    ask("Show my lists", 'show_list(list="")')
    companion.say("Is that all of it?")
    ask("Clear the shopping", 'clear_list(list="shopping")')
    ask("What did you do?", "actions()")
    ask("Add rice", 'add_items(list="shopping", items=["rice"])')
    receipt = companion.forget("quixlor" if by == "word" else added.actions[0].asked_in)
    assert "Items of lists erased with it: 1." in receipt.others
    assert companion.lists() == {"shopping": ["rice"]}
    companion.close()
    assert holding("quixlor") == []


@pytest.mark.parametrize(
    "call",
    [
        'cancel_reminder(which="dentist")',
        'clear_reminders(which="dentist")',
        'skip_reminder(which="", when="Friday")',
        'skip_reminder(which="", when="")',
    ],
)
def test_forgetting_a_request_reaches_a_question_or_refusal_that_showed_its_reminder(
    companion, ask, model, holding, call
):
    (action,) = companion.say(model.reminder("at 5pm", "call Quixlor")).actions
    assert "Quixlor" in ask("Do this for me", call).text
    companion.forget(action.asked_in)
    companion.close()
    assert holding("quixlor") == []


def test_an_item_added_by_hand_and_a_lists_name_are_forgotten(companion, holding):
    companion.add_item("shopping", "quixlor")
    companion.add_item("gifts for Quixlor", "socks")
    assert not companion.preview_forget("quixlor").empty
    companion.forget("quixlor")
    assert companion.lists() == {}
    companion.close()
    assert holding("quixlor") == []


def test_a_restored_backup_has_the_lists_the_trace_and_a_working_undo(companion, added, clock, tmp_path):
    companion.backup(tmp_path / "b.zip")
    restore(tmp_path / "other", tmp_path / "b.zip", clock.now())
    with Companion.open(tmp_path / "other", clock=clock) as restored:
        assert (restored.lists(), restored.reply(added.id)) == ({"shopping": ["quixlor"]}, added)
        restored.undo(added.actions[0].id)
        assert restored.lists() == {}


def test_an_export_has_them_as_json_lines(companion, added, tmp_path):
    companion.export(tmp_path / "out")
    for table, column in (("actions", "arguments"), ("list_items", "text"), ("traces", "lines")):
        assert "quixlor" in json.loads((tmp_path / "out" / f"{table}.jsonl").read_text())[column]
