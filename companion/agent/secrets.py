"""Card numbers, which their check digit gives away. Other secrets are told by meaning, as any request is."""

import re

_DIGITS = re.compile(r"(?<![\w+])(?<!\d[ -])[2-6]\d{3}(?:[ -]?\d){10,12}(?!\w)")


def has_card_number(text: str) -> bool:
    return any(_passes_luhn([int(digit) for digit in found if digit.isdigit()]) for found in _DIGITS.findall(text))


def _passes_luhn(digits: list[int]) -> bool:
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return (sum(digits[-1::-2]) + sum(doubled)) % 10 == 0
