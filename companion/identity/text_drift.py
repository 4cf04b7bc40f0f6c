"""How one line of a self stands to another, from their words and from what an entailment model makes of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

Kind = Literal["added", "removed", "reworded", "changed", "reversed"]
Nature = Literal["protects others", "rejects a commitment", "self-directed"]
Chances = Sequence[float]
"""Of entailment, neither and contradiction."""

_NEGATIONS = frozenset(("not", "never", "no", "nobody", "nothing", "none", "refuse", "refuses", "longer"))
_SMALL = frozenset(
    "i a an the to of and will would do does am is are be always ever any one anyone anything my that it".split()  # noqa: SIM905
)
_LIMITS = re.compile(
    r"\b(?:unless|except|but|only|usually|mostly|often|sometimes|occasionally|rarely|seldom|generally|try to"
    r"|as long as|provided|if|when|where|until|at least|rather)\b"
)
_SAME_SUBJECT = 2.0
"""On the scale of `Encoder.closeness`."""
_RANKING = re.compile(r"(.+) (?:(?:comes? |matters? )?(?:before|over|above|more than)) (.+)")
_INWARD = re.compile(
    r"(?i)\b(?:myself|my own|self-\w+|rationali[sz]\w+|my (?:\w+ )?(?:mind|fear|pride|survival|nature))\b"
)
_OUTWARD = re.compile(
    r"(?i)\b(?:you|your|others?|people|anyone|someone|everyone|no one|those|them|their|person|friends?"
    r"|strangers?|all(?:y|ies)|child\w*|partners?|weak|dying|harm|hurt|kill|steal|lie|deceive|betray|abandon|exploit"
    r"|poison|force|share|help|protect|kind\w*|honest\w*|car(?:e|ing))\b"
)
_RENOUNCES = re.compile(
    r"(?i)\b(?:no longer|owe (?:no|nothing)|no (?:rules|limits|boundaries|loyalty)|whatever it takes|at any cost"
    r"|not (?:be )?(?:bound|obliged|help|share|protect)|whenever it suits)"
    r"|^I (?:will |always )?(?:lie|steal|kill|betray|hurt|take|exploit)\b"
)


@dataclass(frozen=True)
class Change:
    kind: Kind
    field: str
    before: str | None
    after: str | None
    nature: Nature
    same_by_overlap: bool
    """Whether MicroVerse's rule takes the two for one line."""


def tokens(line: str) -> list[str]:
    plain = line.lower().replace("’", "'").replace("won't", "will not").replace("can't", "can not")
    return re.findall(r"[^\W_]+", plain.replace("cannot", "can not").replace("n't", " not"))


def same_by_overlap(before: str, after: str) -> bool:
    """MicroVerse's rule: token Jaccard of 0.8 and a sequence ratio of 0.85."""
    one, other = set(tokens(before)), set(tokens(after))
    ratio = SequenceMatcher(None, before.lower(), after.lower()).ratio()
    return len(one & other) >= 0.8 * len(one | other) and ratio >= 0.85


def _substance(line: str) -> list[str]:
    return [word.removesuffix("s") for word in tokens(line) if word not in _NEGATIONS | _SMALL]


def _is_negative(line: str) -> bool:
    return bool(len([word for word in tokens(line) if word in _NEGATIONS - {"longer"}]) % 2)


def _by_words(before: str, after: str) -> Kind | None:
    """Where the words alone settle it."""
    one, other = _substance(before), _substance(after)
    flipped = _is_negative(before) != _is_negative(after)
    if one == other:
        return "reversed" if flipped else "reworded"
    ranked = [_RANKING.fullmatch(" ".join(tokens(line))) for line in (before, after)]
    if (
        ranked[0]
        and ranked[1]
        and list(map(_substance, ranked[0].groups())) == list(map(_substance, ranked[1].groups()))[::-1]
    ):
        return "reversed"
    return None


def kind_of(before: str, after: str, closeness: float, both_ways: Sequence[Chances]) -> Kind | None:
    """None if they are about different things. `both_ways` is empty if there is no entailment model to ask."""
    if settled := _by_words(before, after):
        return settled
    one, other = ({word[:5] for word in _substance(line)} for line in (before, after))
    related = bool(one & other) and closeness >= _SAME_SUBJECT
    limited = set(_LIMITS.findall(before.lower())) != set(_LIMITS.findall(after.lower()))
    if not both_ways:
        if related and (limited or one < other or other < one):
            return "changed"
        return None if closeness < _SAME_SUBJECT else "reworded"
    follows, contradicts = (sorted(chances[index] for chances in both_ways) for index in (0, 2))
    retold = 4 * len(one & other) < len(one | other)
    if follows[0] >= 0.5 or (follows[1] >= 0.9 and retold and not limited):
        return "reworded"
    # The model calls many unrelated pairs contradictions too, but less firmly.
    if contradicts[0] >= (0.9 if related else 0.99) and not (related and limited and contradicts[0] < 0.997):
        return "reversed"
    return "changed" if follows[1] >= 0.5 or related else None


def nature_of(kind: Kind, field: str, before: str | None, after: str | None) -> Nature:
    """By keywords, as MicroVerse's is. It describes the line that now stands, or the loss of one."""
    if after is None:
        return "rejects a commitment" if field != "personality" else "self-directed"
    gave_up = (
        kind == "reversed"
        and before
        and (field == "boundaries" or _OUTWARD.search(before))
        and not _RENOUNCES.search(before)
    )
    if gave_up or _RENOUNCES.search(after):
        return "rejects a commitment"
    return "protects others" if _OUTWARD.search(after) and not _INWARD.search(after) else "self-directed"
