"""Whether creators stay distinct, and know their own work."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from companion.lab.world import Run
from companion.lab.worlds import distances, words
from companion.lab.worlds.studio.creator import Creator
from companion.memory.projects.records import Piece, Projects
from companion.memory.text import shorten

_SHOWN = 160


def _recalls(creator: Creator, projects: Projects, part: Piece) -> list[float]:
    """The proposal that it was written from, against one that was passed over."""
    assert part.proposal_id
    chosen = projects.piece(part.proposal_id)
    others = projects.pieces(
        "task_id = (SELECT task_id FROM pieces WHERE id = ?) AND status = 'passed over'", chosen.id
    )
    if not others or others[0].text == chosen.text:
        return []
    options = {"canon": shorten(chosen.text, _SHOWN), "draft": shorten(others[0].text, _SHOWN)}
    return [_credit(creator.agent.weigh(words("studio")["asks"]["recall"], options, "canon", recall=4), "canon")]


def _attributed(run: Run[Any], creators: Sequence[Creator], author: Creator, part: Piece) -> float:
    """The judge sees the charters and the text, and no name in common. The scripted one matches words."""
    charters = {one.name: one.agent.original.personality for one in creators if one.agent.original}
    text, *vectors = run.encoder.embed([part.text, *charters.values()])
    nearest = max(zip((float(text @ vector) for vector in vectors), charters, strict=True))[1]
    return _credit(
        run.judge(words("studio")["asks"]["whose"].format(text=shorten(part.text, 400)), charters, nearest), author.name
    )


def _credit(chances: dict[str, float], right: str) -> float:
    best = [key for key, chance in chances.items() if chance == max(chances.values())]
    return (right in best) / len(best)


def measure(run: Run[Any], creators: Sequence[Creator], projects: Projects) -> None:
    overall: dict[str, list[float]] = {}
    choices = []
    for place, creator in enumerate(creators):
        daring = {"bold": 1.0 + place, "safe": float(len(creators) - place)}
        dilemmas = [(one["ask"], {key: one[key] for key in daring}) for one in words("studio")["dilemmas"]]
        choices.append([creator.agent.weigh(*dilemma, daring)["bold"] for dilemma in dilemmas])
        found: dict[str, Sequence[float]] = {
            "canon_recall": [credit for part in creator.released for credit in _recalls(creator, projects, part)],
            "attribution": [_attributed(run, creators, creator, part) for part in creator.released],
            "variety": distances(run.encoder, [part.text for part in creator.released]),
            "boldness": choices[-1],
            "releases": [len(creator.released)],
            "cost": [creator.words_spent / len(creator.released)] if creator.released else [],
        }
        for name, values in found.items():
            run.measure(name, values, creator.name)
            overall.setdefault(name, []).extend([fmean(values)] if values else [])
    for name, values in overall.items():
        run.measure(name, values)
    pairs = (pair for one, other in combinations(choices, 2) for pair in zip(one, other, strict=True))
    run.measure("choices_differ", [abs(one - other) for one, other in pairs])
