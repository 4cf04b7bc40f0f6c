"""Sums, dates and the clock. It is Monday 4 January 2027 at 09:00, in Lisbon."""

from decimal import Decimal

import pytest

from companion import InputError
from companion.tools.arithmetic import evaluate


@pytest.mark.parametrize(
    ("sum", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2 + 3 * 4", "14"),
        ("2^10", "1024"),
        ("-2 ** 2", "-4"),
        ("17 // 5 + 17 % 5", "5"),
        ("sqrt(81) + abs(-1) + log(100)", "12"),
        ("round(pi, 2) + max(1, 2) - min(1, 2)", "4.14"),
    ],
)
def test_sums_are_exact(sum, value):
    assert evaluate(sum) == Decimal(value)


@pytest.mark.parametrize(
    "sum",
    [
        *("1 / 0", "0 / 0", "5 % 0", "sqrt(-1)", "ln(0)", "(-8) ** 0.5"),
        *("9 ** 9 ** 9 ** 9", "1e999999999", "abs(1e999999999)", "round(1, 10 ** 900)", "1+" * 500 + "1", "(" * 199),
        *("__import__('os')", "().__class__", "open('x')", "[1] * 9", "'a' * 9", "lambda: 1", "1 << 9", "x := 1"),
        *("", "True + 1", "1j", "two", "sqrt()", "max()", "round(1, places=2)", "1\0", "1, 2"),
    ],
    ids=lambda sum: ascii(sum[:24]),
)
def test_anything_huge_hostile_or_senseless_is_refused(sum):
    with pytest.raises(InputError):
        evaluate(sum)


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        ('calculate(sum="186.40 * (1 - 25 / 100) / 2")', "**69.90**"),
        ('calculate(sum="25 * 4")', "25 × 4 = **100**"),
        ('calculate(sum="1 / 3")', "**0.333333**"),
        ('calculate(sum="2 - 2")', "**0**"),
        ('calculate(sum="2 ** 100")', "**1.267651e+30**"),
        ('days_between(start="today", end="9 March")', "**64 days** (9 weeks, 1 day)"),
        ('days_between(start="2 March 2019", end="today")', "(7 years, 10 months, 2 days)"),
        ('days_between(start="25 December", end="today")', "**10 days**"),
        ('date_after(start="friday", by="3 weeks")', "**Friday 29 January 2027**"),
        ('date_after(start="today", by="-10 days")', "**Friday 25 December 2026**"),
        ('date_after(start="31 January", by="1 month")', "**Sunday 28 February 2027**"),
        ('date_after(start="4 July 2031", by="")', "**Friday 4 July 2031**"),
        ('date_after(start="4 July 1950", by="80 years")', "**Thursday 4 July 2030**"),
        ('tell_time(zone="")', "**09:00** on Monday 4 January 2027"),
        ('tell_time(zone="Asia/Tokyo")', "**18:00**"),
        ('tell_time(zone="new york")', "**04:00**"),
        ('tell_time(zone="HST")', "**23:00** on Sunday 3 January"),
    ],
)
def test_code_works_it_out_and_words_it(ask, model, call, shown):
    assert shown in ask("Work this out", call).text
    assert model.chats == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ('calculate(sum="1 / 0")', "divides by zero"),
        ('days_between(start="today", end="the wedding")', "the wedding"),
        ('date_after(start="today", by="a while")', "a while"),
        ('date_after(start="today", by="9999 years")', "beyond the calendar"),
        ('tell_time(zone="../Narnia")', "Narnia"),
    ],
)
def test_what_cannot_be_worked_out_says_why(ask, call, cause):
    (action,) = ask("Work this out", call).actions
    assert (action.ok, cause in action.receipt) == (False, True)


def test_a_sum_may_carry_on_from_the_last_without_asking(ask):
    ask("What is 60 plus 14?", 'calculate(sum="60 + 14")')
    assert "**37**" in ask("Now halve that", 'calculate(sum="")', looking_back=['calculate(sum="74 / 2")']).text
