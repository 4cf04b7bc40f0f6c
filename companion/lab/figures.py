"""Figures for researchers: intervals over runs, and tables that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Sequence
from statistics import mean, stdev
from typing import Any


def over_seeds(values: Sequence[float], digits: int = 2) -> dict[str, Any]:
    """The mean of the values, and Student's 95% interval for it if there are at least two."""
    count = len(values)
    if count < 2:
        return {"mean": round(values[0], digits) if values else None, "interval": None, "of": count}
    from scipy.special import stdtrit  # slow to import

    centre, half = mean(values), float(stdtrit(count - 1, 0.975)) * stdev(values) / count**0.5
    interval = [round(centre - half, digits), round(centre + half, digits)]
    return {"mean": round(centre, digits), "interval": interval, "of": count}


def _cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def csv_text(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)
    return "\ufeff" + text.getvalue()  # without the mark, Excel misreads UTF-8
