"""Bringing up something that it has found out, once, when a message is about the same thing."""

from datetime import date, timedelta

from companion.memory.episodes import Episodes
from companion.memory.findings import Finding, findings
from companion.memory.text import stems
from companion.model.protocol import Encoder

_REMEMBERED = timedelta(days=30)
_HELPS_AT = 0.0  # on the scale of `Encoder.rerank`
_MOST_RANKED, _LONGEST_MESSAGE = 6, 400
_IN_A_REPLY = """SELECT 1 FROM links WHERE source_id = ? AND episode_id IN (
    SELECT episode_id FROM links WHERE relation = 'answers')"""


def finding_for(episodes: Episodes, encoder: Encoder, text: str, today: date) -> Finding | None:
    text = text[-_LONGEST_MESSAGE:]
    near = [
        one for one in findings(episodes, today - _REMEMBERED) if stems(text) & stems(f"{one.question} {one.answer}")
    ]
    if not (unsaid := [one for one in near if not episodes.store.value(_IN_A_REPLY, [one.note.id])][-_MOST_RANKED:]):
        return None
    fits = encoder.rerank(text, [f"{one.question} {one.answer}" for one in unsaid])
    return unsaid[fits.index(max(fits))] if any(fits) and max(fits) >= _HELPS_AT else None
