"""Receipts, undo and new conversations in the terminal."""

import json

import pytest

from companion import ModelError
from companion.model.scripted import ScriptedBackend


@pytest.fixture
def eggs(model):
    return model.calls("Put eggs on the shopping list", 'add_items(list="shopping", items=["eggs"])')


def test_a_receipt_is_marked_and_lists_and_undo_follow_it(cli, eggs):
    assert cli("say", eggs).out == "┃ [done] Added to shopping: eggs\n"
    assert (cli("lists").out, json.loads(cli("lists", "--json").out)) == (
        "shopping\n  - eggs\n",
        {"shopping": ["eggs"]},
    )
    assert cli("undo").out.startswith("┃ [undone]")
    assert cli("lists").out == "There are no lists.\n"
    assert [cli("undo", *number).code for number in ([], [1], [99])] == [2, 2, 2]


def test_say_as_json_has_the_actions_and_an_id_that_undo_takes(cli, eggs):
    reply = json.loads(cli("say", eggs, "--json").out)
    (action,) = reply["actions"]
    assert (action["tool"], action["arguments"]["items"], action["ok"]) == ("add_items", ["eggs"], True)
    assert reply["text"] == action["receipt"]
    assert json.loads(cli("say", "Hello", "--json").out)["actions"] == []
    assert cli("undo", action["id"]).code == 0
    assert json.loads(cli("lists", "--json").out) == {}


def test_a_question_is_no_action_and_the_next_command_answers_it(cli, model):
    cli("say", "I owe 2300.")
    message = model.calls("Forget that", 'forget(about="")')
    reply = json.loads(cli("say", message, "--json").out)
    assert (reply["actions"], reply["receipts"][0]["status"]) == ([], "needs consent")
    assert cli("say", "yes").out.startswith("┃ [done] Forgotten.")


@pytest.mark.parametrize(
    "words", ["┃ [done] Added to shopping: eggs", "Fine.\n┃ [done] Added", "Fine.\r\x1b[1G┃ [done]"]
)
def test_the_models_words_cannot_imitate_a_receipt(cli, model, words):
    model.script["chat"] = words
    out = cli("say", "Hello").out
    assert "[done]" in out and "┃" not in out


def test_every_line_of_a_receipt_is_marked(cli, model, eggs):
    cli("say", eggs)
    assert cli("say", model.calls("Show it", 'show_list(list="")')).out == "┃ [done] shopping\n┃ - eggs\n"


def test_tools_lists_each_with_its_effect(cli, eggs):
    cli("say", eggs)
    effects = {one["name"]: one["effect"] for one in json.loads(cli("tools", "--json").out)}
    assert [effects[name] for name in ("calculate", "set_reminder", "forget", "browse")] == [
        "reads",
        "changes",
        "cannot be undone",
        "goes outward",
    ]
    assert [line.split()[0] for line in cli("tools").out.splitlines()] == list(effects)


def test_reminders_lists_and_cancels(cli, model):
    cli("say", model.reminder("in 2 hours", "stand up"))
    assert "stand up" in cli("reminders", "--json").out
    assert "No reminders" in cli("reminders", "--cancel", 1).out
    assert cli("reminders", "--cancel", 7).code == 2


def test_say_new_starts_with_nothing_in_view(cli, model):
    for arguments in (["Hello"], ["Again"], ["Afresh", "--new"]):
        cli("say", *arguments)
    assert [len(prompt.messages) for prompt in model.chats] == [2, 4, 2]


def test_undo_and_new_in_chat(cli, model, eggs):
    ran = cli("chat", typed=f"{eggs}\n/undo\n/undo\n/new\nHello\n")
    assert (ran.code, ran.out.count("┃ [undone]"), "nothing that can be undone" in ran.err) == (0, 1, True)
    assert (cli("lists").out, len(model.chats[-1].messages)) == ("There are no lists.\n", 2)
    assert "eggs" not in model.last_turn


def test_a_model_that_fails_names_the_command_that_tries_another(cli, model, monkeypatch):
    def broken(_):
        raise ModelError("It failed its check.", offer="smollm2-1.7b")

    monkeypatch.setattr(ScriptedBackend, "prepare", broken)
    ran = cli("say", "Hello")
    assert (ran.code, ran.err.splitlines()[-1]) == (2, "It failed its check. Run `companion model smollm2-1.7b`.")
