"""A summary for each past day: its most important sentences, in the user's words, citing where each was said."""

from datetime import date

from companion.memory.beliefs import Beliefs
from companion.memory.episodes import Episodes, Memory
from companion.memory.stream import NO_REQUEST, TOLD, MemoryStream
from companion.memory.text import content_words, is_question, sentences, shorten

_MOST_SENTENCES = 5
_LEAST_IMPORTANCE = 3


def summarize_days(memory: MemoryStream, today: date) -> None:
    store = memory.store
    days = store.tuples(
        f"SELECT day, max(id) FROM episodes WHERE id > ? AND {TOLD} GROUP BY day", [store.mark("summarized")]
    )
    if past := [(day, last) for day, last in days if day < today.isoformat()]:
        with store.transaction():
            for day, _ in past:
                summarize_day(memory, day)
            unfinished = store.value("SELECT min(id) FROM episodes WHERE day = ? AND " + TOLD, [today.isoformat()])
            store.set_mark("summarized", min(max(last for _, last in past), (unfinished or 1 << 62) - 1))


def highlights(episodes: Episodes, day: str, most: int = _MOST_SENTENCES) -> dict[str, Memory]:
    """The most important sentences that the user said on a day, in their order, each with its memory."""
    told = episodes.where(f"day = ? AND {TOLD} AND {NO_REQUEST} ORDER BY epoch, id", day)
    quotes = [belief.quote for belief in Beliefs(episodes.store).shown_by([one.id for one in told]) if belief.holds]
    said = {}
    for episode in told:
        for sentence in sentences(episode.text[:2000]):
            shows = any(quote in sentence for quote in quotes)
            if shows or (episode.importance >= _LEAST_IMPORTANCE and _tells(sentence)):
                said[shorten(sentence, 200)] = episode, (shows, episode.importance, len(sentence))
    best = set(sorted(said, key=lambda sentence: said[sentence][1], reverse=True)[:most])
    return {sentence: episode for sentence, (episode, _) in said.items() if sentence in best}


def _tells(sentence: str) -> bool:
    return not is_question(sentence) and len(content_words(sentence)) > 1


def news(episodes: Episodes, day: str, most: int) -> dict[str, Memory]:
    """Highlights for a reader who lacks the context, so a short message stands whole."""
    found = highlights(episodes, day, most).items()
    return {said.text if len(said.text) <= 160 else sentence.removesuffix("…"): said for sentence, said in found}


def summarize_day(memory: MemoryStream, day: str) -> None:
    episodes = memory.episodes
    chosen = highlights(episodes, day)
    earlier = episodes.where("day = ? AND +kind = 'summary' AND status = 'current'", day)
    if len({episode.id for episode in chosen.values()}) < 2 or [old.text for old in earlier] == ["\n".join(chosen)]:
        return
    for old in earlier:
        episodes.change(old.id, status="replaced")
    episodes.add(
        "\n".join(chosen),
        max(episode.at for episode in chosen.values()),
        kind="summary",
        source="self",
        voice="user",
        speaker=memory.user_name,
        thread="summaries",
        links={"cites": [episode.id for episode in chosen.values()]},
    )
