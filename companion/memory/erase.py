"""Forgetting, inside the database: find what mentions something, and erase that with all that was made from it."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from companion.documents import clean
from companion.errors import InputError
from companion.memory.episodes import Episodes, Memory
from companion.memory.text import UNSPACED, index_text, sentence_spans

GAP = "[forgotten]"
Target = str | int | tuple[int, ...]
"""Every mention of some words, or memories by id."""
_LETTER = rf"(?![{UNSPACED}])[^\W_]"
_NAMES_THAT_ARE_WORDS = frozenset(
    """amber april art august autumn bill bob brook carol chase chuck cliff crystal daisy dawn dean drew faith frank
    gene ginger grace grant guy hazel heather holly hope hunter iris ivy jack jade joy june lily mark max may miles
    olive pat pearl penny ray rich rob robin rose ruby rusty sandy sky sue summer violet wade will""".split()  # noqa: SIM905
)
# "Will you come?" and "Hope so" are capitalised only because they start a sentence.
_USED_AS_A_VERB = r"(?! (?:I|you|we|he|she|it|they|the|this|that|there|my|your|so|not|be|do)\b)"


class Mention:
    """Matches whole words in any letter case, with a plural ending: "Ann" is in "ann's", but not in "planning"."""

    def __init__(self, text: str) -> None:
        self.text = clean(text)
        if not self.text:
            raise InputError("Say what to forget.")
        body = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in self.text.split())
        start = f"(?<!{_LETTER})" if re.match(_LETTER, self.text[0]) else ""
        end = f"(?!{_LETTER})" if re.match(_LETTER, self.text[-1]) else ""
        if self.text.istitle() and self.text.lower() in _NAMES_THAT_ARE_WORDS:
            opening = r"(?:^|(?<=[.!?] ))"
            date = r"(?<!\d )(?<!\b[Ii]n )" if self.text in ("April", "May", "June", "August") else ""
            pattern = f"{start}{date}(?-i:(?:{opening}{body}{_USED_AS_A_VERB}|(?!{opening}){body})){end}"
        else:
            pattern = f"{start}{body}{'(?:e?s)?' if end and len(self.text) > 3 else ''}{end}"
        self._pattern = re.compile(pattern, re.IGNORECASE | re.MULTILINE)
        self._anywhere = re.compile(body, re.IGNORECASE)

    def found_in(self, text: str) -> bool:
        return bool(self.spelled_in(text) and self._pattern.search(text))

    def spelled_in(self, text: str) -> bool:
        return bool(self._anywhere.search(text))

    def removed_from(self, text: str) -> str:
        """The text without the sentences that mention it. Empty if none is left."""
        matches = [match.span() for match in self._pattern.finditer(text)]
        spans = sentence_spans(text)
        gone = [(low, high) for low, high in spans if any(start < high and low < end for start, end in matches)]
        for low, high in reversed(gone):
            text = text[:low] + GAP + text[high:]
        return text if text.replace(GAP, "").strip() else ""


@dataclass(frozen=True)
class Erasure:
    memory: Memory
    left: str
    """What remains of its text. Empty if it goes whole."""
    derived: bool
    """It does not mention the thing itself, but was made from something that does."""

    @property
    def extent(self) -> str:
        return "derived" if self.derived else "in part" if self.left else "whole"


@dataclass(frozen=True)
class Preview:
    erasures: tuple[Erasure, ...]
    lookalikes: int
    """Memories that stay, since they have the same letters only within another word or meaning."""
    journal_pages: tuple[str, ...] = ()
    """Pages on which the user's own writing mentions it."""
    others: tuple[str, ...] = ()
    """What else goes, in words."""

    @property
    def empty(self) -> bool:
        return not self.erasures and not self.journal_pages and not self.others

    def remarks(self) -> list[str]:
        lookalikes = f"Left alone, with the same letters in another word or sense: {self.lookalikes:,}."
        return [
            *(["Nothing mentions that."] if self.empty else []),
            *(f"Your own lines that mention it go from {page}" for page in self.journal_pages),
            *self.others,
            *([lookalikes] if self.lookalikes else []),
        ]


def plan_erasure(episodes: Episodes, what: Mention | Sequence[int], keep: Collection[int] = ()) -> Preview:
    left: dict[int, str] = {}
    lookalikes = 0
    if not isinstance(what, Mention):
        left = {number: "" for number in what if episodes.get(number).status != "forgotten"}
    else:
        rows = episodes.store.tuples("SELECT id, text, speaker, voice, source FROM episodes")
        for number, text, speaker, voice, source in rows:
            if number in keep:
                continue
            if voice == "other" and what.found_in(speaker):
                left[number] = ""
            elif what.found_in(text):
                left[number] = "" if source == "self" else what.removed_from(text)
            else:
                lookalikes += what.spelled_in(text)
    derived = episodes.derived(left, ["answers", "recalled", "cites"]) - set(keep)
    erasures = [
        Erasure(memory, left.get(memory.id, ""), memory.id not in left)
        for memory in episodes.among({*left, *derived})
        if memory.status != "forgotten"
    ]
    return Preview(tuple(erasures), lookalikes)


def erase(episodes: Episodes, preview: Preview, mention: Mention | None, now: datetime) -> int:
    """Returns the tombstone's id. The bytes are gone from the file only after `Store.scrub`."""
    store = episodes.store
    with store.transaction():
        for erasure in preview.erasures:
            number = erasure.memory.id
            store.execute("DELETE FROM passages WHERE episode_id = ?", [number])
            store.execute("DELETE FROM beliefs WHERE episode_id = ? AND instr(?, quote) = 0", [number, erasure.left])
            # The next turn's vector holds any question that this one asked.
            store.execute(
                """DELETE FROM vectors WHERE passage_id IN (SELECT id FROM passages WHERE episode_id = (
                   SELECT min(id) FROM episodes
                   WHERE id > ?1 AND thread = (SELECT thread FROM episodes WHERE id = ?1)))""",
                [number],
            )
            if erasure.left:
                episodes.change(number, text=erasure.left)
                episodes.index(number, erasure.left, erasure.memory.at.date())
            else:
                episodes.change(number, text="", origin="", status="forgotten", pinned=False, importance=1)
        if mention:
            _erase_labels(episodes, mention)
        _rebuild_keywords(episodes)
        numbers = json.dumps([erasure.memory.id for erasure in preview.erasures])
        return store.insert("tombstones", at=now.isoformat(), episode_ids=numbers)


def _erase_labels(episodes: Episodes, mention: Mention) -> None:
    store = episodes.store
    for column in ("speaker", "origin"):
        for (label,) in store.tuples(f"SELECT DISTINCT {column} FROM episodes"):
            if mention.found_in(label):
                store.execute(f"UPDATE episodes SET {column} = ? WHERE {column} = ?", [GAP, label])
    for number, *labels in store.tuples("SELECT id, holder, topic, relation, name FROM beliefs"):
        if any(map(mention.found_in, labels)):
            kept = ["" if mention.found_in(label) else label for label in labels[1:]]
            store.execute("UPDATE beliefs SET topic = ?, relation = ?, name = ? WHERE id = ?", [*kept, number])
    store.note_edit()


def _rebuild_keywords(episodes: Episodes) -> None:
    """FTS5 keeps deleted words in its old segments, and its own secure delete needs SQLite 3.42."""
    store = episodes.store
    store.insert("passage_words", passage_words="delete-all")
    sql = (
        "SELECT p.id, substr(e.text, p.start + 1, p.length) FROM passages AS p JOIN episodes AS e ON e.id = episode_id"
    )
    for number, text in store.tuples(sql):
        store.insert("passage_words", rowid=number, text=index_text(text))
