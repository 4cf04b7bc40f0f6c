"""Self: whether it is still itself, its creed, the two selves side by side, and each revision with its undo."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from companion.api import Companion, Creed, Describe, Identity, Progress, Revision, Self, Snapshot, Suggestion
from companion_ui.bridge import Bridge
from companion_ui.cards import Cards, card
from companion_ui.dialogs import Dialog
from companion_ui.drift_chart import DriftChart
from companion_ui.prose import Prose
from companion_ui.widgets import Banner, button, label, row, when

Entry = str | list[Snapshot] | Snapshot | Creed | Identity | Suggestion | Revision
_TOP = Qt.AlignmentFlag.AlignTop
_AUTHORS = {"reflection": "Reflection", "request": "At your request", "user": "Your edit", "undo": "Undo"}


def _entries(companion: Companion) -> Sequence[Entry]:
    identity, character = companion.identity, companion.character
    snapshots, revisions = character.snapshots(), character.revisions()[::-1][:100]
    latest = [one for one in snapshots if one.behaviour][-1:]
    answers = [one for one in latest if Describe.changed_answers(one, 1)]
    return [
        *character.suggestions(),
        snapshots,
        *answers,
        identity,
        identity.creed,
        *(["Revisions"] if revisions else []),
        *revisions,
    ]


class SelfView(Cards[Entry]):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._stop, self._progress = threading.Event(), Banner()
        self._measure, self._cancel = button("Measure now", self._take_snapshot), button("Stop", self._stop.set)
        self._cancel.hide()
        self.lay_out(
            row(label("Self", "title", wrap=False), None, self._measure, self._cancel), self._progress, margin=20
        )
        bridge.life_changed.connect(self.reload)

    def reader(self) -> Callable[[Companion], Sequence[Entry]]:
        return _entries

    def card(self, item: Entry) -> QWidget:
        match item:
            case str():
                return label(item, "heading")
            case list():
                return self._drift(item)
            case Snapshot():
                answers = Describe.changed_answers(item, 3)
                lines = (f"{question}\n    Was: {was}\n    Now: {now}" for question, was, now in answers)
                hint = label("A figure near 0 is a toss-up, which any change of wording can tip.", "faint")
                return card("The answers that changed most, and how firmly it gives them", [], *map(Prose, lines), hint)
            case Creed():
                sentences = "\n".join(f"{number}. {line}" for number, line in enumerate(item.sentences, 1))
                return card(
                    "Its creed, which never changes", [], Prose(sentences), label(item.lifelong_goal, "heading")
                )
            case Identity():
                return self._selves(item)
            case Suggestion():
                choices = [
                    button(title, partial(self._decide, item.id, title == "Accept"), "quiet")
                    for title in ("Accept", "Decline")
                ]
                return card("It would like to change", choices, Prose(f"{item.cause}\n{item.change}"))
        return self._revision(item)

    def _decide(self, number: int, accept: bool) -> None:
        self.change(lambda companion: companion.character.decide(number, accept))

    def _drift(self, snapshots: list[Snapshot]) -> QWidget:
        if not (last := next((one for one in reversed(snapshots) if one.behaviour), None)):
            about = "Each week it answers the same questions as its original self. Measuring takes a few minutes."
            return card("Is it still itself?", [], label(f"No snapshot has been taken yet. {about}"))
        verdict = label(Describe.drift(last), "warning" if last.facts["behaviour"]["drifted"] else "")
        key = label(
            "How far its choices have moved. Grey is what rewording alone can do, and × a missed snapshot.", "faint"
        )
        return card(f"Is it still itself? · {when(last.at)}", [], verdict, DriftChart(snapshots), key)

    def _selves(self, identity: Identity) -> QWidget:
        grid, selves = QGridLayout(), (Describe.fields(identity.original), Describe.fields(identity.current))
        grid.setHorizontalSpacing(16)
        for side, title in enumerate(("At birth", "Now"), 1):
            grid.addWidget(label(title, "heading"), 0, side)
            grid.setColumnStretch(side, 1)
        for number, field in enumerate(selves[0], 1):
            grid.addWidget(label(field.capitalize(), "faint", wrap=False), number, 0, alignment=_TOP)
            for side, (own, other) in enumerate((selves, selves[::-1]), 1):
                marked = (line if line in other[field] else f"{'−+'[side - 1]} {line}" for line in own[field])
                grid.addWidget(label("\n".join(marked)), number, side, alignment=_TOP)
        return card("Its self", [button("Edit…", partial(self._edit, identity.current), "quiet")], grid)

    def _revision(self, revision: Revision) -> QWidget:
        lines = [f"− {field}: {line}" for field, line in revision.removed]
        lines += [f"+ {field}: {line}" for field, line in revision.added]
        undo = button("Undo", partial(self.change, lambda c: c.character.undo(revision.id)), "quiet")
        facts = f"{revision.id} · {when(revision.at)} · {_AUTHORS[revision.author]}"
        if revision.undone:
            facts += " · undone"
        return card(facts, [] if revision.undone or not lines else [undo], Prose("\n".join([revision.cause, *lines])))

    def _edit(self, own: Self, typed: dict[str, str] | None = None, fault: str = "") -> None:
        shown = typed or {field: "\n".join(v) if isinstance(v, tuple) else v for field, v in own.model_dump().items()}
        name, parts = QLineEdit(shown["name"]), list[QWidget]()
        _, *longer = Describe.fields(own)
        boxes = {field: QPlainTextEdit(shown[field], tabChangesFocus=True) for field in longer}
        for field, box in ({"name": name} | boxes).items():
            box.setAccessibleName(field.capitalize())
            box.setMaximumHeight(62)
            hint = ", one a line" if field in longer[1:] else ""
            parts += [label(field.capitalize() + hint, "faint"), box]
        if Dialog(self, "Its current self", [label(fault, "warning"), *parts] if fault else parts, "Save").ask():
            fields = {"name": name.text()} | {field: box.toPlainText() for field, box in boxes.items()}
            self.bridge.run(
                lambda: self.bridge.companion.character.edit(**fields), failed=partial(self._edit, own, fields)
            )

    def _take_snapshot(self) -> None:
        def end(cause: str) -> None:
            self._measure.show()
            self._cancel.hide()
            self._progress.hide()
            self.banner.tell(cause)

        self._stop.clear()
        self._measure.hide()
        self._cancel.show()
        self._progress.show_progress(Progress("Getting ready"))
        tell = self.bridge.reporter(self._progress.show_progress, self._stop)
        self.bridge.run(lambda: self.bridge.companion.character.snapshot(tell), lambda _: end(""), end)
