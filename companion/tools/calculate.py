"""Sums and date arithmetic. The model writes the sum, code works it out, and the receipt shows both."""

import re
from datetime import date, datetime
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from companion.agent.tool import QuestionError, Request, Result, ToolError, Toolset, tool
from companion.journal.markdown import escape
from companion.memory.dates import named_periods, spoken_with_weekday
from companion.tools.arithmetic import evaluate
from companion.tools.reminders.grammar import read_timing
from companion.tools.reminders.schedule import days_meant

_PENCE = r"\.\d\d(?!\d)"


class Calculator(Toolset):
    name = "calculate"

    @tool("reads", looks_back=("sum",))
    def calculate(self, request: Request, sum: str) -> Result:
        if not sum.strip():
            raise QuestionError("What shall I work out?", about="sum")
        shown = sum.replace("**", "^").replace("*", "×").replace("/", "÷")
        return Result(f"{escape(shown)} = **{_written(evaluate(sum), like_money=bool(re.search(_PENCE, sum)))}**")

    @tool("reads")
    def days_between(self, request: Request, start: str, end: str) -> Result:
        last = _day(end, request.at, past=False)
        if (first := _day(start, request.at, past=True)) > last:
            first, last = last, first
        days, span = (last - first).days, relativedelta(last, first)
        weeks = _counted({"week": days // 7, "day": days % 7})
        also = _counted({"year": span.years, "month": span.months, "day": span.days}) if days > 90 else weeks
        between = f"From {spoken_with_weekday(first)} to {spoken_with_weekday(last)}: **{_counted({'day': days})}**"
        return Result(f"{between} ({also})" if days >= 7 else between)

    @tool("reads")
    def date_after(self, request: Request, start: str, by: str) -> Result:
        """`by` is such as "3 weeks", or "-10 days" for going back. With none, it says which weekday `start` is."""
        first, backwards = _day(start, request.at, past=False), by.strip().startswith("-")
        if not (length := by.strip().lstrip("+-")):
            return Result(f"That is **{spoken_with_weekday(first)}**")
        if not ((timing := read_timing(f"in {length}")) and timing.counted):
            raise ToolError(f"I could not read “{escape(length)}” as a number of days, weeks, months or years.")
        step = relativedelta(months=timing.months_ahead or 0, days=timing.days_ahead or 0)
        try:
            day = first - step if backwards else first + step
        except (ValueError, OverflowError):
            raise ToolError("That is beyond the calendar.") from None
        way = "before" if backwards else "after"
        return Result(f"{escape(length)} {way} {spoken_with_weekday(first)} is **{spoken_with_weekday(day)}**")


def _written(value: Decimal, like_money: bool) -> str:
    if value and not Decimal("1e-4") <= abs(value) < Decimal("1e21"):
        return f"{value:.6e}"
    if like_money and value != value.to_integral_value() and value == round(value, 2):
        return f"{value:.2f}"
    return f"{value:.6f}".rstrip("0").rstrip(".")


def _day(words: str, now: datetime, past: bool) -> date:
    """With no year, it is the next such day, or the last if `past`."""
    timing = read_timing(words)
    ahead = days_meant(timing, now) if timing else None
    behind = [period.first for _, _, period in named_periods(words, now.date()) if period.first == period.last]
    if behind and (past or not ahead):
        return behind[0]
    if not ahead:
        raise ToolError(f"I could not read “{escape(words)}” as a date.")
    return ahead[0]


def _counted(amounts: dict[str, int]) -> str:
    return ", ".join(f"{n} {unit}" if n == 1 else f"{n} {unit}s" for unit, n in amounts.items() if n) or "0 days"
