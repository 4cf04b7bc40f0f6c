"""How well each passage answers a query. docs/benchmarks.md explains the signals and where their weights came from."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from companion.memory.dates import Period, named_periods
from companion.memory.episodes import ONLY_ASKS
from companion.memory.index import Index, Rows
from companion.memory.text import STOP_WORDS, content_words, search_phrases, words

Scores = NDArray[np.float32]

WEIGHTS = {
    "meaning": 0.7,
    "meaning two turns before": 0.15,
    "meaning of the question before": 0.15,
    "best meaning in the sitting": 0.55,
    "keywords": 1.0,
    "keywords nearby": 3.0,
    "keywords in the question before": 1.2,
    "keywords in the sitting": 1.7,
    "named speaker": 2.2,
    "said in the period": 3.5,
    "is about the period": 0.8,
    "dates something": 0.4,
    "dates something, when asked when": 1.4,
    "importance": 0.1,
    "recency": 0.15,
    "length": 0.3,
    "first person": 0.25,
    "ends asking": -0.25,
    "only asks": -3.0,
    "own reply, unasked": -2.0,
    "fiction": -1.0,
    "pinned": 1.0,
}
_MOST_PHRASES = 24
_LONGEST_QUERY = 1000
_ASKS_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date))\b", re.IGNORECASE)
_ASKS_OWN_WORDS = re.compile(
    r"\byou(?:'d|'ve)? (?:said|say|told|tell me (?:earlier|before)|suggest|recommend|mention|wr[io]te|gave|advi[sc]e)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Query:
    text: str
    """What is embedded. A speaker's name is left out, since it would match everything they ever said."""
    matches: list[Rows]
    """For each of its words, the passages that hold it."""
    speakers: list[int]
    periods: list[Period]
    asks_when: bool
    asks_own_words: bool
    unheard_of: float
    """The share of its words that are in no memory at all, which says more the more memories there are."""


def asks_own_words(text: str) -> bool:
    return bool(_ASKS_OWN_WORDS.search(text))


def read_query(text: str, index: Index, now: datetime, usable: NDArray[np.bool_]) -> Query:
    if len(text) > _LONGEST_QUERY:
        text = f"{text[: _LONGEST_QUERY // 2]} {text[-_LONGEST_QUERY // 2 :]}"
    periods = named_periods(text, now.date())
    undated = neutral = text
    speakers: list[int] = []
    for start, end, _ in reversed(periods):
        undated = f"{undated[:start]} {undated[end:]}"
    terms = content_words(undated) or words(text)
    for name, number in index.speakers.items():
        called = [word for word in words(name)[:1] if word in terms and word not in STOP_WORDS]
        rest = [term for term in terms if term not in words(name)]
        # Someone who is mostly talked about, and hardly speaks, is better found as a keyword.
        if called and rest and 2 * np.sum(index["speaker"] == number) >= len(index.holding(f'"{called[0]}"')):
            terms, speakers = rest, [*speakers, number]
            pattern = rf"\b(?:{re.escape(name)}|{called[0]})(['’]s)?\b"
            neutral = re.sub(pattern, lambda match: "their" if match[1] else "they", neutral, flags=re.IGNORECASE)
    matches = [rows[usable[rows]] for rows in map(index.holding, search_phrases(terms)[:_MOST_PHRASES])]
    absent = sum(not rows.size for rows in matches) / max(len(matches), 1)
    return Query(
        text=neutral,
        matches=matches,
        unheard_of=absent * min(float(np.log10(1 + usable.sum())) / 3, 1),
        speakers=speakers,
        periods=[period for _, _, period in periods],
        asks_when=bool(_ASKS_WHEN.search(text)),
        asks_own_words=asks_own_words(text),
    )


def _ages(index: Index, now: datetime) -> Scores:
    """In seconds. What was stored under a clock that ran ahead is as old as what was stored before it."""
    ages = now.timestamp() - index["epoch"]
    if (ahead := ages < -86400).any():
        ages = ages[np.maximum.accumulate(np.where(ahead, 0, np.arange(len(ages))))]
    return np.asarray(np.maximum(ages, 0))


def signals(index: Index, query: Query, cosines: Scores, now: datetime) -> dict[str, Scores]:
    asks = index["asks"] > 0
    found = _keyword_signals(index, query)
    meaning = np.where(index["embedded"], _standardize(cosines, index["embedded"]), 4 * found["keywords"])
    age_days = _ages(index, now).astype(np.float32) / 86400
    return found | _date_signals(index, query) | {
        "meaning": meaning,
        "meaning two turns before": _before(index, _before(index, meaning)),
        "meaning of the question before": _before(index, meaning * asks),
        "best meaning in the sitting": np.maximum.reduceat(meaning, index.sitting_starts)[index.sitting],
        "keywords in the question before": _before(index, found["keywords"] * asks),
        "named speaker": np.isin(index["speaker"], query.speakers),
        "dates something": index["dated"],
        "dates something, when asked when": index["dated"] * query.asks_when,
        "importance": index["importance"],
        "recency": 1 / (1 + age_days / 30),
        "length": np.log1p(np.minimum(index["words"], 30)),
        "first person": np.log1p(np.minimum(index["first_person"], 5)),
        "ends asking": asks,
        "only asks": index["asks"] == ONLY_ASKS,
        "own reply, unasked": index["by_self"] * (not query.asks_own_words),
        "fiction": index["fiction"],
        "pinned": index["pinned"],
    }  # fmt: skip


def weigh(found: dict[str, Scores]) -> Scores:
    total = np.zeros_like(found["meaning"])
    for name, weight in WEIGHTS.items():
        total += np.float32(weight) * found[name]
    return total


def generative_agents(index: Index, cosines: Scores, now: datetime) -> Scores:
    """Park et al. (2023): recency, importance and relevance, each scaled to 0-1, with equal weights.

    Recency decays by 0.995 an hour from creation. The paper counts from the last retrieval, but here recalling
    changes nothing.
    """
    recency = 0.995 ** (_ages(index, now) / 3600)
    parts = [(part - part.min()) / (np.ptp(part) or 1) for part in (recency, index["importance"], cosines)]
    return np.asarray(np.sum(parts, axis=0), np.float32)


def _standardize(values: Scores, known: Scores) -> Scores:
    sample = values[known.astype(bool)]
    return (values - float(sample.mean())) / max(float(sample.std()), 0.01) if sample.size else values


def _before(index: Index, values: Scores) -> Scores:
    return np.where(index.follows, np.roll(values, 1), np.float32(0))


def _keyword_signals(index: Index, query: Query) -> dict[str, Scores]:
    """The share of the query's words, weighted by rarity, in a passage, in the turns around it and in its sitting."""
    own, nearby = np.zeros((2, len(index)), np.float32)
    sittings = np.zeros(len(index.sitting_starts), np.float32)
    total = 4.0  # so that matching one common word is not a full match
    for rows in query.matches:
        if rows.size:
            rarity = float(np.log1p((len(index) - rows.size + 0.5) / (rows.size + 0.5)))
            next_rows = _next(index, rows)
            own[rows] += rarity
            # An indexed += counts a repeated row once.
            nearby[np.concatenate([rows, next_rows, _next(index, next_rows), rows[index.follows[rows]] - 1])] += rarity
            sittings[index.sitting[rows]] += rarity
            total += rarity
    shares = {"keywords": own, "keywords nearby": nearby, "keywords in the sitting": sittings[index.sitting]}
    return {name: values / np.float32(total) for name, values in shares.items()}


def _next(index: Index, rows: Rows) -> Rows:
    following = rows[rows + 1 < len(index)] + 1
    return np.compress(index.follows[following], following)


def _date_signals(index: Index, query: Query) -> dict[str, Scores]:
    said, about = np.zeros((2, len(index)), np.float32)
    for period in query.periods:
        first, last = period.first.toordinal(), period.last.toordinal()
        # Things are mostly told after they happen, so the days that follow a period count for more than those before.
        distance = np.maximum(first - index["day"], 0) / 2 + np.maximum(index["day"] - last, 0) / 7
        said = np.maximum(said, np.where(distance > 0, 0.85 * np.exp(-distance), 1), dtype=np.float32)
        about = np.maximum(about, (index["first_day"] <= last) & (index["last_day"] >= first))
    return {"said in the period": said, "is about the period": about}
