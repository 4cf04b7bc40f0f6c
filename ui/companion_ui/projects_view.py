"""Projects: a list of them, and one at a time with its canon, proposals and drafts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QComboBox, QFileDialog, QPlainTextEdit, QSpinBox, QWidget

from companion.api import Companion, Describe, Piece, Progress, Project
from companion_ui.bridge import Bridge
from companion_ui.cards import Cards, card
from companion_ui.dialogs import Dialog, FormDialog, ask_text, field
from companion_ui.messages import thumbs
from companion_ui.prose import Prose
from companion_ui.widgets import button, column, frame, label, row, when

_FORMS = {"story": "Story", "poems": "Poems", "guide": "Study guide", "plan": "Plan"}
_STANDINGS = {"dropped": "Dropped", "superseded": "Replaced by an edit", "attempt": "Not accepted"}
_CHOICES = {"chosen": "Chosen", "wanted": "Your choice", "passed over": "Passed over", "void": "No longer fits"}


@dataclass(frozen=True)
class _Opened:
    project: Project
    piece: Piece | None = None


Entry = str | Project | _Opened


def _state(project: Project) -> str:
    count = len(project.canon)
    number = f"{count} of {project.parts}" if project.parts else str(count)
    parts = f"{number} part" if (project.parts or count) == 1 else f"{number} parts"
    by = "begun by you" if project.started_by == "user" else "its own idea"
    return f"{_FORMS[project.form]} · {project.status} · {parts} · {by}"


class NewProject(FormDialog):
    def __init__(self, parent: QWidget, bridge: Bridge) -> None:
        self.brief, self.form = QPlainTextEdit(tabChangesFocus=True), QComboBox()
        self.parts = QSpinBox(maximum=100, value=6)
        self.parts.setSpecialValueText("Only when I ask")
        self.brief.setFixedHeight(90)
        for form, name in _FORMS.items():
            self.form.addItem(name, form)
        choices = row(field("Form", self.form), field("Parts, at one a day", self.parts))
        super().__init__(parent, bridge, "A new project", [field("What is it to be about?", self.brief), choices])
        self.brief.setFocus()

    def saver(self) -> Callable[[Companion], object]:
        given = self.brief.toPlainText(), self.form.currentData(), self.parts.value()
        return lambda companion: companion.studio.start(*given)


class TextForm(FormDialog):
    def __init__(
        self, parent: QWidget, bridge: Bridge, title: str, text: str, save: Callable[[Companion, str], object]
    ):
        self.entry, self._save = QPlainTextEdit(text, tabChangesFocus=True), save
        self.entry.setAccessibleName(title)
        super().__init__(parent, bridge, title, [self.entry])
        self.entry.setFocus()

    def saver(self) -> Callable[[Companion], object]:
        text = self.entry.toPlainText()
        return lambda companion: self._save(companion, text)


class ProjectsView(Cards[Entry]):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._opened: int | None = None
        self._back = button("All projects", partial(self.open, None), "tab")
        self._back.hide()
        new = button("New project…", lambda: NewProject(self, bridge).ask())
        self.lay_out(row(label("Projects", "title", wrap=False), None, self._back, new), margin=20)
        bridge.life_changed.connect(self.reload)
        bridge.memory_changed.connect(self.reload)

    def open(self, number: int | None) -> None:
        self._opened = number
        self._back.setVisible(number is not None)
        self.reload()

    def reader(self) -> Callable[[Companion], Sequence[Entry]]:
        def read(companion: Companion, number: int | None = self._opened) -> Sequence[Entry]:
            projects = companion.projects()[::-1]
            if not (project := next((one for one in projects if one.id == number), None)):
                return projects
            drafts = [one for one in project.pieces if one.role == "part" and one.status != "canon"]
            proposals = [one for one in project.pieces if one.role == "proposal"]
            entries: list[Entry] = [_Opened(project), *(_Opened(project, one) for one in project.accepted)]
            for heading, pieces in (("Proposals", proposals), ("Drafts", drafts)):
                if pieces:
                    entries += [heading, *(_Opened(project, one) for one in reversed(pieces))]
            return entries

        return read

    def when_empty(self) -> str:
        return "Nothing yet. Start one here, or say in chat “let's write a story together”. It also begins its own."

    def card(self, item: Entry) -> QWidget:
        if isinstance(item, str):
            return label(item, "heading")
        if isinstance(item, Project):
            latest = Describe.briefly(item.canon[-1] if item.canon else item.brief, 200)
            opener = button("Open", partial(self.open, item.id), "quiet")
            return card(_state(item), [opener], label(item.title, "heading"), label(latest))
        if not item.piece:
            return self._heading(item.project)
        show = self._proposal if item.piece.role == "proposal" else self._part
        return show(item.project, item.piece)

    def _heading(self, project: Project) -> QWidget:
        number, is_shelved = project.id, project.status == "shelved"
        brief = next(one.id for one in project.pieces if (one.role, one.status) == ("brief", "canon"))
        writing = [
            button("Write the next part", partial(self._write, number)),
            button("Add mine…", partial(self._ask, "Your part", "", lambda c, text: c.studio.add(number, text))),
            button("Export…", partial(self._export, project)),
        ]
        keeping = {
            "Rename": partial(self._ask, "Title", project.title, lambda c, text: c.studio.rename(number, text)),
            "Edit brief": partial(self._ask, "Brief", project.brief, lambda c, text: c.studio.edit(brief, text)),
            "Take up" if is_shelved else "Shelve": partial(
                self.change, lambda c: c.studio.shelve(number, not is_shelved)
            ),
            "Delete": partial(self._discard, project),
        }
        actions = row(*(button(title, action, "quiet") for title, action in keeping.items()), None, spacing=2)
        about = label(project.title, "heading"), label(_state(project), "faint"), label(project.brief)
        return frame("", column(*about, row(*writing, None), actions, spacing=6))

    def _part(self, project: Project, part: Piece) -> QWidget:
        by = f"{'by you' if part.author == 'user' else 'by it'}, {when(part.at)}"
        if part.status != "canon":
            return card(f"{_STANDINGS[part.status]} · {by}", [], Prose(part.text))
        actions = [
            *(thumbs("part", partial(self._rate, part), part.verdict) if part.author == "companion" else ()),
            button(
                "Edit",
                partial(self._ask, "This part", part.text, lambda c, text: c.studio.edit(part.id, text)),
                "quiet",
            ),
            button("Drop", partial(self.change, lambda c: c.studio.drop(part.id)), "quiet"),
        ]
        outdated = "It was written before a change to what it follows." if project.is_outdated(part) else ""
        remarks = filter(
            None, (Describe.grounds(project, part), outdated, part.comment and f"You said: {part.comment}")
        )
        return card(
            f"Part {project.number_of(part)} · {by}",
            actions,
            Prose(part.text),
            *(label(one, "faint") for one in remarks),
        )

    def _proposal(self, project: Project, proposal: Piece) -> QWidget:
        prefer = partial(self.change, lambda c: c.studio.prefer(proposal.id))
        actions = [button("Write this instead", prefer, "quiet")] if Describe.may_prefer(project, proposal) else []
        return card(
            f"For part {project.number_of(proposal)} · {_CHOICES[proposal.status]}", actions, label(proposal.text)
        )

    def _ask(self, title: str, text: str, save: Callable[[Companion, str], object]) -> None:
        TextForm(self, self.bridge, title, text, save).ask()

    def _rate(self, part: Piece, good: bool) -> None:
        comment = ask_text(self, "Anything to add?", "It weighs this when it writes the next part.", part.comment)
        if comment is None:
            self.reload()
        else:
            self.change(lambda c: c.studio.rate(part.id, good, comment))

    def _write(self, number: int) -> None:
        self.banner.show_progress(Progress("Writing"))
        self.run(lambda companion: companion.studio.write(number), lambda _: self.banner.hide())

    def _export(self, project: Project) -> None:
        if path := QFileDialog.getSaveFileName(self, "Export", f"project-{project.id}.md", "Markdown (*.md)")[0]:
            self.run(lambda c: c.studio.export(project.id, path), lambda _: self.banner.tell(f"Wrote {path}.", False))

    def _discard(self, project: Project) -> None:
        warning = label("Its parts, drafts and proposals go with it. What was said of it in chat stays.")
        if Dialog(self, f"Delete “{project.title}”?", [warning], "Delete", "danger").ask():
            self.run(lambda companion: companion.studio.discard(project.id), lambda _: self.open(None))
