"""What went well and badly, as JSON Lines to train a model on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from companion import system
from companion.browser.attempts import Attempts
from companion.errors import InputError
from companion.journal.markdown import unescape
from companion.memory.episodes import Episodes
from companion.memory.goals import Goals
from companion.memory.projects.records import Projects
from companion.paths import write_atomically

Example = tuple[str, str, str, bool]
"""Its kind, what was asked, what came back, and whether that was good."""


def export_training(episodes: Episodes, folder: Path) -> dict[str, int]:
    """Returns the lines in each file."""
    if system.is_inside(folder, episodes.store.path.parent):
        raise InputError(f"{folder}: is inside the companion's home. Keep an export somewhere else.")
    examples = list(dict.fromkeys([*_replies(episodes), *_traces(episodes), *_parts(episodes)]))
    bad: dict[tuple[str, str], list[str]] = {}
    for kind, asked, answer, good in examples:
        if not good:
            bad.setdefault((kind, asked), []).append(answer)
    files: dict[str, list[dict[str, Any]]] = {"training.jsonl": [], "preferences.jsonl": [], "labels.jsonl": []}
    for kind, asked, answer, good in examples:
        prompt, completion = _turn("user", asked), _turn("assistant", answer)
        files["labels.jsonl"].append({"kind": kind, "prompt": prompt, "completion": completion, "label": good})
        if good:
            files["training.jsonl"].append({"kind": kind, "messages": prompt + completion})
            files["preferences.jsonl"] += [
                {"kind": kind, "prompt": prompt, "chosen": completion, "rejected": _turn("assistant", worse)}
                for worse in bad.get((kind, asked), ())
                if worse != answer
            ]
    for name, rows in files.items():
        write_atomically(folder / name, "".join(json.dumps(row) + "\n" for row in rows))
    return {name: len(rows) for name, rows in files.items()}


def _turn(role: str, text: str) -> list[dict[str, str]]:
    return [{"role": role, "content": text}]


def _replies(episodes: Episodes) -> Iterator[Example]:
    """With the earlier tries at the same message, which the user asked to have again."""
    for rated in episodes.where("rating != 0 AND status != 'forgotten' ORDER BY id"):
        for message in episodes.sources(rated.id, "answers"):
            for reply in episodes.among(episodes.derived([message.id], ["answers"])):
                is_judged = reply.rating or reply.status == "replaced"
                if is_judged and reply.text and message.status == "current":
                    yield "reply", message.text, unescape(reply.text), reply.rating > 0


def _traces(episodes: Episodes) -> Iterator[Example]:
    attempts = Attempts(episodes.store)
    for attempt in attempts.where("result IN ('verified', 'confirmed', 'failed') ORDER BY id"):
        if steps := [step.action for step in attempts.steps_taken(attempt.id)]:
            yield "errand", attempt.goal, "\n".join(steps), attempt.succeeded
    for goal in Goals(episodes.store).where("proposer != 'template' AND status IN ('verified', 'failed') ORDER BY id"):
        yield "plan", goal.title, goal.plan, goal.status == "verified" and goal.rating >= 0


def _parts(episodes: Episodes) -> Iterator[Example]:
    for project in Projects(episodes.store).all():
        for part in project.pieces:
            is_bad = part.verdict < 0 or part.status == "dropped"
            if (part.role, part.author) == ("part", "companion") and (is_bad or part.verdict):
                yield "part", f"{project.brief}\nWrite part {project.number_of(part)}.", part.text, not is_bad
