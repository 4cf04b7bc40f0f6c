"""Keeping what the user wrote on a page when the page is rendered again.

Only hashes of the last rendering are stored, so that forgetting has no second copy to chase.
"""

import hashlib
from collections.abc import Sequence
from difflib import SequenceMatcher


def line_hashes(lines: Sequence[str]) -> list[str]:
    return [hashlib.sha256(line.rstrip().encode()).hexdigest()[:8] for line in lines]


def _changes(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, int, int, int, int]]:
    if list(new[: len(old)]) == list(old):
        return [("equal", 0, len(old), 0, len(old)), ("insert", len(old), len(old), len(old), len(new))]
    return list(SequenceMatcher(None, old, new, autojunk=len(old) > 1000).get_opcodes())


def merge(rendered_before: Sequence[str], on_disk: Sequence[str], rendered_now: Sequence[str]) -> list[str]:
    """`rendered_now`, with each run of the user's lines after the rendered line that it followed."""
    now = line_hashes(rendered_now)
    ours = {*rendered_before, *now} - set(line_hashes([""]))
    theirs: dict[int, list[str]] = {}
    for kind, _, position, low, high in _changes(rendered_before, line_hashes(on_disk)):
        # A rendered line that was merely moved is still ours, and must not outlive its source.
        lines = [line for line in on_disk[low:high] if line_hashes([line])[0] not in ours] if kind != "equal" else []
        if any(line.strip() for line in lines):
            theirs[position] = lines
    if not theirs:
        return list(rendered_now)
    moved_to = {0: 0 if rendered_before else len(now)}
    for kind, start, end, low, high in _changes(rendered_before, now):
        moved_to |= {old + 1: low + old + 1 - start if kind == "equal" else high for old in range(start, end)}
    merged = list(rendered_now)
    for position in sorted(theirs, reverse=True):
        merged[moved_to[position] : moved_to[position]] = theirs[position]
    return merged
