"""The grammar that calls are written under, and reading them back."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.agent.calls import addresses_in, grammar, opening_of, parse, without_quotes
from companion.memory.quoting import quotable
from companion.model.prompting import prompt_file
from companion.tools.character import CharacterTools
from companion.tools.lists.tools import ListTools
from companion.tools.web.tools import WebTools

TOOLS = {tool.name: tool for kind in (ListTools, WebTools, CharacterTools) for tool in kind.__new__(kind).tools()}
_SYMBOL = re.compile(r'"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|\w+|\S')


def allows(message, written, most=2):
    """The grammar has no recursion, so for a short message it can be spelled out as a regular expression."""
    first = TOOLS[written.partition("(")[0]]
    text = grammar(first, first.toolset.tools(), quotable(message), most)
    rules = dict(line.split(" ::= ", 1) for line in text.split("\n"))

    def spelled(symbol):
        if symbol.startswith('"'):
            return re.escape(json.loads(symbol))
        if symbol[0].isalpha():
            return f"(?:{''.join(map(spelled, _SYMBOL.findall(rules[symbol])))})"
        return symbol

    return bool(re.fullmatch(spelled("root"), written.removeprefix(opening_of(first))))


@pytest.mark.parametrize(
    ("message", "written", "legal"),
    [
        ("add oat milk, eggs", 'add_items(list="shopping", items=["oat milk", "eggs"])', True),
        ("add those", 'add_items(list="", items=[])', True),
        ("add oat er milk", 'add_items(list="", items=["oat milk"])', True),
        ("add oat milk", 'add_items(list="", items=["milk oat"])', False),
        ("add the minuets", 'add_items(list="", items=["the minutes"])', False),
        ("add eggs", 'add_items(list="", items=["egg"])', False),
        ("add eggs", 'add_items(list="")', False),
        ("买牛奶", 'add_items(list="", items=["牛奶"])', True),
        ('add "Emma"', 'add_items(list="", items=["“Emma”"])', True),
        ("clear it", 'clear_list(list="")\nshow_list(list="")', True),
        ("clear it", 'clear_list(list="")\nshow_list(list="a")\nshow_list(list="b")', False),
        ("clear it", 'clear_list(list="")\nrename(name="it")', False),
        ("read example.org/a.", 'read_page(url="example.org/a", about="")', True),
        ("read example.org/a", 'read_page(url="example.org/b", about="")', False),
        ("stop", 'stop_watching(url="")\nlist_watches()', True),
        ("be bold", 'add_to_self(part="personality", line="Bold.")', True),
        ("be bold", 'add_to_self(part="creed", line="Bold.")', False),
    ],
)
def test_only_legal_calls_in_the_users_own_words_can_be_written(message, written, legal):
    assert allows(message, written) == legal


def test_a_model_that_gets_one_call_cannot_write_two():
    assert allows("clear it", 'clear_list(list="")', most=1)
    assert not allows("clear it", 'clear_list(list="")\nshow_list(list="")', most=1)


@given(st.text("a1 \"\\\n'’é茶😀[]{}|:", min_size=1, max_size=6).filter(str.strip))
def test_any_message_can_be_quoted_whole_and_is_read_back_unchanged(message):
    written = f'rename(name="{quotable(message)}")'
    assert allows(message, written, most=1)
    assert [call.arguments for call in parse(written, [TOOLS["rename"]])] == [{"name": quotable(message)}]


def test_a_repeated_unknown_or_cut_off_line_is_left_out():
    add = 'add_items(list="to do", items=["tax", "bins"])'
    (call,) = parse(f'{add}\n{add}\nprint("x")\nnone\nshow_list(list="sho', list(TOOLS.values()))
    assert (str(call), call.quotes()) == (add, ["tax", "bins"])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("see https://example.org/a?b=1, then example.net.", ["https://example.org/a?b=1", "example.net"]),
        ("(at example.org/a) or example.org/b_(c)", ["example.org/a", "example.org/b_(c)"]),
        ("localhost:8000/x", ["localhost:8000/x"]),
        ("write to ann@example.org about 1.5", []),
    ],
)
def test_addresses(text, found):
    assert addresses_in(text) == found


def test_what_is_left_of_a_message_without_its_quotes():
    assert without_quotes("at 5 call Bo at 15 about rent", ["at 5", "call about rent"]) == "Bo at 15"


def test_every_worked_example_is_a_call_that_the_model_could_write(companion):
    tools = list(companion._app.tools.tools.values())
    for name in {tool.toolset.name for tool in tools}:
        file, own = prompt_file(name), [tool for tool in tools if tool.toolset.name == name]
        assert set(file["requests"]) == {tool.name for tool in own}
        assert len({tool.name.partition("_")[0] for tool in own}) == len(own), "a tool is chosen by its first word"
        for example in (one for one in file["examples"] if one["answer"] != "none"):
            calls = parse(example["answer"], own)
            assert "\n".join(map(str, calls)) == example["answer"]
            said = quotable(f"{example.get('earlier', '')} {example['message']}")
            for call in calls:
                assert list(call.arguments) == list(call.tool.parameters)
                assert all(word in said for quote in call.quotes() for word in quote.split()), example
