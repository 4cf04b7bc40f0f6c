from datetime import date

import pytest

from companion.memory.dates import named_periods

MONDAY = date(2027, 1, 4)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("last Tuesday", "2026-12-29", "2026-12-29"),
        ("last Monday", "2026-12-28", "2026-12-28"),
        ("next Friday", "2027-01-08", "2027-01-08"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("in January", "2027-01-01", "2027-01-31"),
        ("last month", "2026-12-01", "2026-12-31"),
        ("last weekend", "2027-01-02", "2027-01-03"),
        ("two weeks ago", "2026-12-21", "2026-12-27"),
        ("the day before yesterday", "2027-01-02", "2027-01-02"),
        ("on 3rd of March, 2024", "2024-03-03", "2024-03-03"),
        ("Sept 9", "2026-09-09", "2026-09-09"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("2025-06-30", "2025-06-30", "2025-06-30"),
        ("in 2020", "2020-01-01", "2020-12-31"),
    ],
)
def test_periods(text, first, last):
    ((_, _, period),) = named_periods(text, MONDAY)
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.mark.parametrize("text", ["I may have sat down", "31 February", "we march on", "2025-13-01"])
def test_what_is_not_a_date(text):
    assert not named_periods(text, MONDAY)
