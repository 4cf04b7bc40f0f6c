from datetime import timedelta

import pytest

from companion import InputError

LISTS = {"shopping": ["oat milk", "flour", "batteries"], "to-do": ["tax return"]}


@pytest.fixture(autouse=True)
def started(ask):
    ask(
        "start a shopping list: oat milk, flour, batteries",
        'add_items(list="shopping", items=["oat milk", "flour", "batteries"])',
    )
    ask("to-do: tax return", 'add_items(list="to-do", items=["tax return"])')


def test_a_list_is_whole_the_next_day(ask, model, reopen, clock):
    ask(
        "add eggs and take off the batteries",
        'add_items(list="shopping", items=["eggs"])',
        'remove_items(list="", items=["the batteries"])',
    )
    clock.advance(timedelta(days=1))
    reply = reopen().say(model.calls("whats on my shopping list", 'show_list(list="shopping list")'))
    assert reply.text == "**shopping**\n\n- oat milk\n- flour\n- eggs"


@pytest.mark.parametrize(
    ("call", "changed"),
    [
        ('add_items(list="Shopping", items=["Flour", "eggs"])', {"shopping": [*LISTS["shopping"], "eggs"]}),
        ('add_items(list="to do", items=["bins"])', {"to-do": ["tax return", "bins"]}),
        ('add_items(list="", items=["bins"])', {"to-do": ["tax return", "bins"]}),
        ('remove_items(list="", items=["milk", "caviar"])', {"shopping": ["flour", "batteries"]}),
        ('remove_items(list="shopping", items=["battery"])', {"shopping": ["oat milk", "flour"]}),
        ('clear_list(list="shopping")', {"shopping": []}),
    ],
)
def test_each_change_and_its_undo(companion, ask, call, changed):
    (action,) = ask("Do this for me", call).actions
    assert companion.lists() == {name: items for name, items in (LISTS | changed).items() if items}
    companion.undo(action.id)
    assert companion.lists() == LISTS


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ('add_items(list="shopping", items=["FLOUR"])', "done"),
        ('remove_items(list="", items=["caviar"])', "failed"),
        ('clear_list(list="packing")', "failed"),
        ('clear_list(list="")', "needs detail"),
        (f'add_items(list="shopping", items=["eggs", "{"x" * 600}"])', "failed"),
    ],
    ids=lambda value: value[:40],
)
def test_what_changes_nothing(companion, ask, call, status):
    (action,) = ask("Do this for me", call).receipts
    assert (action.status, action.can_undo, companion.lists()) == (status, False, LISTS)


def test_it_asks_for_the_items_and_which_of_two_is_meant(companion, ask, model):
    ask("Start a baking list", 'add_items(list="baking", items=[])')
    companion.say(model.reads("rye flour, spelt flour", answers="Answer"))
    assert ask("Flour is done for baking", 'remove_items(list="baking", items=["Flour"])').receipts[0].is_question
    companion.say(model.reads("the rye", answers="Answer"))
    assert companion.lists() == LISTS | {"baking": ["spelt flour"]}


def test_an_item_is_text_and_never_markup(ask):
    assert "\\[x\\]" in ask("Add [x](y)", 'add_items(list="shopping", items=["[x](y)"])').text


def test_by_hand(companion):
    milk, flour, *_ = companion.list_items()
    companion.edit_item(milk.id, " soy\nmilk ")
    companion.remove_item(flour.id)
    companion.add_item("Shopping", "eggs")
    assert companion.lists()["shopping"] == ["soy milk", "batteries", "eggs"]
    with pytest.raises(InputError, match="no open item"):
        companion.edit_item(flour.id, "rye")
    with pytest.raises(InputError, match="An item"):
        companion.add_item("shopping", " ")
