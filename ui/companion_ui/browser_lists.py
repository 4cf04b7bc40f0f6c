"""The Browser view's lists: skills, past tasks, and sites."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QFileDialog, QLineEdit, QListWidget, QWidget

from companion.api import Attempt, Companion, Skill, StepRecord, Watch
from companion_ui.bridge import Bridge
from companion_ui.cards import Cards, card
from companion_ui.dialogs import Dialog, tell
from companion_ui.picture import Picture
from companion_ui.prose import Prose
from companion_ui.widgets import button, label, row, row_led_by, when

_SKILL_FILES = "Skills (*.yaml *.yml)"


class SkillsList(Cards[Skill]):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        about = label("It does these again with new values, without the model.", "faint")
        top = row_led_by(about, button("Import…", self._import), button("Export all…", partial(self._export, [])))
        self.lay_out(top)

    def reader(self) -> Callable[[Companion], Sequence[Skill]]:
        return lambda companion: companion.skills()[::-1]

    def when_empty(self) -> str:
        return "None yet. It learns one when a task succeeds, when it practises, and when you show it how."

    def card(self, item: Skill) -> QWidget:
        actions = [
            button("Export", partial(self._export, [item.id]), "quiet"),
            button("Delete", partial(self._delete, item), "quiet"),
        ]
        steps = "\n".join(f"{number}. {step}" for number, step in enumerate(item.steps, 1))
        return card(item.record, actions, label(item.name, "heading"), Prose(steps))

    def _delete(self, skill: Skill) -> None:
        if Dialog(self, "Delete this skill?", [label(skill.name)], "Delete it", "danger").ask():
            self.change(lambda companion: companion.delete_skill(skill.id))

    def _export(self, ids: list[int]) -> None:
        if path := QFileDialog.getSaveFileName(self, "Export skills", "skills.yaml", _SKILL_FILES)[0]:
            self.run(lambda companion: companion.export_skills(path, ids))

    def _import(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Import skills", "", _SKILL_FILES)[0]:
            self.change(lambda companion: companion.import_skills(path))


class HistoryList(Cards[Attempt]):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.lay_out()

    def reader(self) -> Callable[[Companion], Sequence[Attempt]]:
        return Companion.attempts

    def when_empty(self) -> str:
        return "Each task that it does appears here, with a picture of every step."

    def card(self, item: Attempt) -> QWidget:
        steps = button("Steps", lambda: self.run(lambda c: c.steps(item.id), partial(self._show_steps, item)), "quiet")
        return card(f"{when(item.at)} · {item.verdict} · model calls: {item.model_calls}", [steps], Prose(item.goal))

    def _show_steps(self, attempt: Attempt, steps_taken: list[StepRecord]) -> None:
        steps, picture = QListWidget(), Picture()
        steps.setFixedHeight(130)
        picture.setMinimumSize(520, 330)
        remarks = {True: "", False: " (did not work)", None: " (begun; outcome unknown)"}
        steps.addItems([f"{number}. {one.action}{remarks[one.took]}" for number, one in enumerate(steps_taken, 1)])
        steps.currentRowChanged.connect(lambda index: picture.show_jpeg(steps_taken[index].screenshot))
        steps.setCurrentRow(0)
        tell(self, attempt.goal[:200], steps, picture)


@dataclass(frozen=True)
class _Login:
    site: str


class SitesList(Cards[str | Watch | _Login]):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.entry = QLineEdit(placeholderText="A site to allow, such as en.wikipedia.org")
        self.entry.setAccessibleName("Site to allow")
        self.entry.returnPressed.connect(self._allow)
        about = "It can read these sites. Typing or sending anything on one needs your approval each time."
        self.lay_out(row(self.entry, button("Allow", self._allow)), label(about, "faint"))

    def reader(self) -> Callable[[Companion], Sequence[str | Watch | _Login]]:
        return lambda companion: [*companion.allowed_sites(), *map(_Login, companion.logins()), *companion.watches()]

    def when_empty(self) -> str:
        return "No site is allowed, so the browser is offline."

    def card(self, item: str | Watch | _Login) -> QWidget:
        if isinstance(item, _Login):
            drop = button("Drop the login", partial(self.change, lambda c: c.drop_login(item.site)), "quiet")
            return card("Signed in", [drop], Prose(item.site))
        if isinstance(item, Watch):
            stop = button("Stop watching", partial(self.change, lambda c: c.unwatch(item.url)), "quiet")
            return card(f"Watched every {item.interval}", [stop], Prose(item.url))
        return card(
            "Allowed",
            [button("Remove", partial(self.change, lambda c: c.allow_site(item, False)), "quiet")],
            Prose(item),
        )

    def _allow(self) -> None:
        if site := self.entry.text().strip():
            self.entry.clear()
            self.change(lambda companion: companion.allow_site(site))
