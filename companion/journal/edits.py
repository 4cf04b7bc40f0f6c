"""Keeping what the user wrote on a page when the page is rendered again.

Only hashes of the last rendering are stored, so that forgetting has no second copy to chase.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher


def line_hashes(lines: Sequence[str]) -> list[str]:
    return [hashlib.sha256(line.rstrip().encode()).hexdigest()[:8] for line in lines]


def _changes(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, int, int, int, int]]:
    if list(new[: len(old)]) == list(old):
        return [("equal", 0, len(old), 0, len(old)), ("insert", len(old), len(old), len(old), len(new))]
    return list(SequenceMatcher(None, old, new, autojunk=len(old) > 1000).get_opcodes())


def users_lines(
    rendered_before: Sequence[str], on_disk: Sequence[str], rendered_now: Sequence[str] = ()
) -> dict[int, list[int]]:
    """The indexes of each run of lines that the user wrote, by how many rendered lines stand before it.

    A rendered line that was merely moved is still ours, and must not outlive its source. So are the new ones, which
    a crash can leave on disk before their hashes are stored. One more copy of a line than that is the user's.
    """
    hashes = line_hashes(on_disk)
    changes = [change for change in _changes(rendered_before, hashes) if change[0] != "equal"]
    ours = Counter(one for _, start, end, _, _ in changes for one in rendered_before[start:end])
    ours += Counter(line_hashes(rendered_now)) - Counter(rendered_before)
    theirs: dict[int, list[int]] = {}
    for _, _, position, low, high in changes:
        run = []
        for index in range(low, high):
            if ours[hashes[index]] and on_disk[index].strip():
                ours[hashes[index]] -= 1
            else:
                run.append(index)
        if any(on_disk[index].strip() for index in run):
            theirs[position] = run
    return theirs


def merge(rendered_before: Sequence[str], on_disk: Sequence[str], rendered_now: Sequence[str]) -> list[str]:
    """`rendered_now`, with each run of the user's lines after the rendered line that it followed."""
    now, theirs = line_hashes(rendered_now), users_lines(rendered_before, on_disk, rendered_now)
    if not theirs:
        return list(rendered_now)
    moved_to = {0: 0 if rendered_before else len(now)}
    for kind, start, end, low, high in _changes(rendered_before, now):
        moved_to |= {old + 1: low + old + 1 - start if kind == "equal" else high for old in range(start, end)}
    merged = list(rendered_now)
    for position in sorted(theirs, reverse=True):
        merged[moved_to[position] : moved_to[position]] = [on_disk[index] for index in theirs[position]]
    return merged
