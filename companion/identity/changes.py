"""Text drift: pairing the lines of two selves, and saying what became of each."""

from collections.abc import Callable, Sequence

from companion.identity.creed import Self
from companion.identity.history import FIELDS, lines_of
from companion.identity.text_drift import Chances, Change, Kind, kind_of, nature_of, same_by_overlap
from companion.model.protocol import Encoder

Entails = Callable[[Sequence[tuple[str, str]]], Sequence[Chances]]
"""Returns nothing if there is no entailment model to be had."""
_MOST_RIVALS = 3


def _change(kind: Kind, field: str, before: str | None, after: str | None) -> Change:
    overlaps = bool(before and after and same_by_overlap(before, after))
    return Change(kind, field, before, after, nature_of(kind, field, before, after), overlaps)


def changes_between(before: Self, after: Self, encoder: Encoder, entails: Entails) -> list[Change]:
    """Lines are paired within a field, the closest first. The personality is one line, and order is no change."""
    old, new = (lines_of(own) | {"personality": [own.personality]} for own in (before, after))
    gone = {field: [line for line in dict.fromkeys(old[field]) if line not in new[field]] for field in FIELDS}
    come = {field: [line for line in dict.fromkeys(new[field]) if line not in old[field]] for field in FIELDS}
    rivals: list[tuple[float, str, str, str]] = []
    for field in FIELDS[1:]:
        if gone[field] and come[field]:
            cosines = encoder.embed(gone[field], query=True) @ encoder.embed(come[field], query=True).T
            for line, row in zip(gone[field], cosines, strict=True):
                nearest = row.argsort()[::-1][:_MOST_RIVALS]
                rivals += [(encoder.closeness(float(row[n])), field, line, come[field][n]) for n in nearest]
    rivals.sort(reverse=True)
    chances = entails([pair for *_, one, other in rivals for pair in ((one, other), (other, one))]) if rivals else []
    changes = [_change("changed", "name", before.name, after.name)] if gone["name"] else []
    for number, (closeness, field, one, other) in enumerate(rivals):
        kind = kind_of(one, other, closeness, chances[2 * number : 2 * number + 2])
        if one in gone[field] and other in come[field] and (kind or field == "personality"):
            gone[field].remove(one)
            come[field].remove(other)
            changes.append(_change(kind or "changed", field, one, other))
    for field in FIELDS[1:]:
        changes += [_change("removed", field, line, None) for line in gone[field]]
        changes += [_change("added", field, None, line) for line in come[field]]
    return sorted(changes, key=lambda change: FIELDS.index(change.field))
