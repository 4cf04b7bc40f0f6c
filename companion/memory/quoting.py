"""Keeping the model to the user's own words: a grammar of a text's spans, and the way back to the text as typed."""

import json
import re

from companion.memory.text import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|(?:(?![{UNSPACED}])\w)+(?:['’:.,/-]\w+)*|\S")
_AS_TYPED = {" ": r"\s+", "“": '["“]', "”": '["”]', "/": r"[/\\]"}


def quotable(text: str) -> str:
    """On one line, and with nothing that would end a quotation."""
    paired = re.sub(r'"([^"]*)"', r"“\1”", text)
    return " ".join(paired.replace('"', "”").replace("\\", "/").split())


def as_typed(quote: str, text: str) -> str:
    """The part of `text` that `quote` is the quotable form of, or "" if there is none."""
    found = re.search("".join(_AS_TYPED.get(character, re.escape(character)) for character in quote), text)
    return found[0] if found else ""


def literal(text: str) -> str:
    """In GBNF."""
    return json.dumps(text, ensure_ascii=False)


def span_rules(text: str, *, skipping: bool) -> list[str]:
    """GBNF in which `from0` is any run of the words of a quotable text. If `skipping`, words may be left out of it."""
    words, rules = list(_WORD.finditer(text)), []
    for number, word in enumerate(words):
        onward = []
        if number + 1 < len(words):
            onward.append(f"{literal(text[word.end() : words[number + 1].start()])} at{number + 1}")
        if skipping and number + 2 < len(words):
            onward.append(f'" " from{number + 2}')
        rules.append(f"at{number} ::= {literal(word[0])}" + (f" ({' | '.join(onward)})?" if onward else ""))
        rules.append(f"from{number} ::= at{number}" + (f" | from{number + 1}" if onward else ""))
    return rules
