"""Forgetting, with a preview in which single memories can be spared."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from companion.api import Belief, Describe, Preview, Receipt
from companion_ui.bridge import Bridge
from companion_ui.dialogs import Dialog
from companion_ui.messages import speaker
from companion_ui.widgets import label

_MOST_LISTED = 300
_EXTENTS = {"whole": "", "in part": "(only the part that mentions it) ", "derived": "(made from one of these) "}


class ForgetDialog(Dialog):
    def __init__(self, parent: QWidget, bridge: Bridge, what: str | int | Belief) -> None:
        self.entry = QLineEdit(what if isinstance(what, str) else "", placeholderText="A name, word or phrase")
        self.entry.setAccessibleName("What to forget")
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.remarks = label("", "faint")
        title = "Forget every mention of…" if isinstance(what, str) else "Forget this memory"
        super().__init__(parent, title, [self.entry, self.list, self.remarks], "Forget for good", "danger")
        self._bridge, self._chosen = bridge, None if isinstance(what, str) else what
        self._memory_id = what.memory_id if isinstance(what, Belief) else self._chosen
        self._spared: set[int] = set()
        self.receipt: Receipt | None = None
        self.entry.setVisible(self._memory_id is None)
        self._pause = QTimer(self, singleShot=True, interval=300)
        self._pause.timeout.connect(self._look)
        self.entry.textChanged.connect(self._changed)
        self.list.itemChanged.connect(self._ticked)
        self._look()

    def act(self) -> None:
        if self.receipt:
            self.accept()
            return
        for part in (self.go, self.cancel, self.entry, self.list):
            part.setEnabled(False)
        forget = partial(self._bridge.companion.forget, self._what(), keep=set(self._spared))
        self._bridge.run(forget, self._show_receipt, self._fail)

    def reject(self) -> None:
        if self.cancel.isEnabled() or self.receipt:  # not while it is forgetting
            super().reject()

    def ask(self) -> bool:
        super().ask()
        return self.receipt is not None

    def _what(self) -> str | int | Belief:
        return self._chosen or self.entry.text().strip()

    def _changed(self) -> None:
        self._spared.clear()
        self.go.setEnabled(False)
        self._pause.start()

    def _ticked(self, item: QListWidgetItem) -> None:
        self._spared ^= {item.data(Qt.ItemDataRole.UserRole)}

    def _look(self) -> None:
        self.go.setEnabled(False)
        self.list.clear()
        if what := self._what():
            self._bridge.run(
                partial(self._bridge.companion.preview_forget, what), partial(self._show, what), self._fail
            )

    def _show(self, what: str | int | Belief, preview: Preview) -> None:
        if what != self._what():
            return
        self.list.clear()
        for erasure in preview.erasures[:_MOST_LISTED]:
            item = QListWidgetItem(
                f"{_EXTENTS[erasure.extent]}{speaker(erasure.memory)}: {Describe.briefly(erasure.memory.text, 160)}"
            )
            item.setData(Qt.ItemDataRole.UserRole, erasure.memory.id)
            if erasure.memory.id != self._memory_id:
                item.setCheckState(Qt.CheckState.Checked)
            self.list.addItem(item)
        count = f"{len(preview.erasures):,} will go. Untick any that should stay. This cannot be undone."
        self.remarks.setText("\n".join([*([count] if preview.erasures else []), *preview.remarks()]))
        self.go.setEnabled(not preview.empty)

    def _show_receipt(self, receipt: Receipt) -> None:
        self.receipt = receipt
        for part in (self.entry, self.list, self.cancel):
            part.hide()
        self.list.clear()
        self.entry.blockSignals(True)
        self.entry.clear()
        self.title.setText("Forgotten")
        self.remarks.setText("\n".join(receipt.lines()))
        self.go.setText("Close")
        self.go.setEnabled(True)
        self.adjustSize()

    def _fail(self, cause: str) -> None:
        self.remarks.setText(cause)
        self.cancel.setEnabled(True)
