"""The shipped worlds. Beside each is its study, and `words` holds its people and what they are told."""

import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

from companion.identity.creed import Self
from companion.model.protocol import Encoder

WORDS = Path(__file__).parent / "words"


@cache
def words(name: str) -> dict[str, Any]:
    return tomllib.loads((WORDS / f"{name}.toml").read_text("utf-8"))


def cast(people: Sequence[Self], count: int) -> list[Self]:
    """The first `count` people. Beyond their number they come round again, numbered."""
    rounds = (divmod(number, len(people)) for number in range(count))
    return [people[n].model_copy(update={"name": numbered(people[n].name, lap)}) for lap, n in rounds]


def numbered(name: str, lap: int) -> str:
    """Ama the first time round, and then Ama 2."""
    return f"{name} {lap + 1}" if lap else name


def plain_selves(personalities: dict[str, str]) -> list[Self]:
    return [Self(name=name, personality=personality) for name, personality in personalities.items()]


def distances(encoder: Encoder, texts: Sequence[str]) -> list[float]:
    """One less the cosine, for each pair."""
    return [1 - float(one @ other) for one, other in combinations(encoder.embed(texts) if texts else [], 2)]
