import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.memory.quoting import literal, span_rules
from companion.model.servers.gbnf import start_of

SAME = {
    'root ::= "a"* ("b" | "ca")+ "c"?': "a*(b|ca)+c?",
    'root ::= [^a\\n]{1,3} x # a comment\nx ::= "a" x | [b-c]{2}': "[^a\n]{1,3}a*[b-c]{2}",
    'root ::= ("ab"){2,} .': "(?s)(ab){2,}.",
    'root ::= [a-] "\\x62" | ': "[a-]b|",
}


@pytest.mark.parametrize("grammar", SAME)
@given(st.text("abc-\n", max_size=6))
def test_it_accepts_what_the_same_pattern_does(grammar, text):
    assert start_of(grammar).after(text).may_end == bool(re.fullmatch(SAME[grammar], text))


@given(st.text(st.characters(codec="utf-8"), max_size=12))
def test_any_text_is_forced_by_its_literal(text):
    assert start_of(f"root ::= {literal(text)}").forced() == text


def test_a_quote_keeps_to_the_users_words():
    start = start_of("\n".join(["root ::= from0", *span_rules("ring my mum at six", skipping=True)]))
    assert [start.after(text).may_end for text in ("ring mum", "mum ring", "ring dad")] == [True, False, False]
