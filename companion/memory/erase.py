"""Forgetting, inside the database: find what mentions something, and erase that with all that was made from it."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from companion.memory.beliefs import Belief, Beliefs
from companion.memory.episodes import Episodes, Memory
from companion.memory.mention import GAP, Mention
from companion.memory.text import index_text, words
from companion.memory.unread import Unread

Target = str | int | tuple[int, ...] | Belief
"""Every mention of some words, memories by id, or the words behind a belief and its history."""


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


def plan_erasure(episodes: Episodes, what: Mention | Belief | Sequence[int], keep: Collection[int] = ()) -> Preview:
    left: dict[int, str] = {}
    lookalikes = 0
    beliefs = Beliefs(episodes.store)
    if isinstance(what, Belief):
        left = _without_quotes(episodes, {}, beliefs.line_of(what), keep)
    elif not isinstance(what, Mention):
        named = [number for number in what if episodes.get(number).status != "forgotten"]
        left = dict.fromkeys({*named, *(episodes.other_wordings(named) - set(keep))}, "")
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
        left = _without_quotes(episodes, left, beliefs.stating(what.found_in), keep)
    derived = episodes.derived(left, ["answers", "recalled", "cites"]) - set(keep)
    erasures = [
        Erasure(memory, left.get(memory.id, ""), memory.id not in left)
        for memory in episodes.among({*left, *derived})
        if memory.status != "forgotten"
    ]
    return Preview(tuple(erasures), lookalikes)


def _without_quotes(
    episodes: Episodes, left: dict[int, str], beliefs: Sequence[Belief], keep: Collection[int]
) -> dict[int, str]:
    left = dict(left)
    for belief in beliefs:
        if belief.memory_id not in keep:
            text = left.get(belief.memory_id, episodes.get(belief.memory_id).text).replace(belief.quote, GAP)
            left[belief.memory_id] = text if words(text.replace(GAP, "")) else ""
    return left


def erase(episodes: Episodes, preview: Preview, mention: Mention | None, now: datetime) -> int:
    """Returns the tombstone's id. The bytes are gone from the file only after `Store.scrub`."""
    store = episodes.store
    with store.transaction():
        for erasure in preview.erasures:
            number = erasure.memory.id
            store.execute("DELETE FROM passages WHERE episode_id = ?", [number])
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
                Unread(store).remove(number)
        left = {erasure.memory.id: erasure.left for erasure in preview.erasures}
        for number in Beliefs(store).erase(left, mention.found_in if mention else lambda _: False):
            Unread(store).add(number, backdated=True)
        if mention:
            _erase_labels(episodes, mention)
        _rebuild_keywords(episodes)
        numbers = json.dumps([erasure.memory.id for erasure in preview.erasures])
        return store.insert("tombstones", at=now.isoformat(), episode_ids=numbers)


def labels_mentioning(episodes: Episodes, mention: Mention) -> list[tuple[str, str]]:
    """Names of speakers and of sources, each after its column."""
    return [
        (column, label)
        for column in ("speaker", "origin")
        for (label,) in episodes.store.tuples(f"SELECT DISTINCT {column} FROM episodes")
        if mention.found_in(label)
    ]


def _erase_labels(episodes: Episodes, mention: Mention) -> None:
    store = episodes.store
    for column, label in labels_mentioning(episodes, mention):
        store.execute(f"UPDATE episodes SET {column} = ? WHERE {column} = ?", [GAP, label])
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
