"""The main window: first run, then a side bar beside the views."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, QUrl, Slot
from PySide6.QtGui import QCloseEvent, QDesktopServices, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QButtonGroup, QMainWindow, QStackedWidget, QWidget

from companion.browser.policy import HOME
from companion.config import change_setting, load_settings
from companion.events import Progress
from companion.executive.birth import has_companion
from companion.executive.models import chosen_model
from companion.model.catalogue import CHAT_MODELS, next_model
from companion.model.files import resolve
from companion_ui import theme
from companion_ui.avatar import Avatar
from companion_ui.bridge import Bridge
from companion_ui.browser_view import BrowserView
from companion_ui.chat_view import ChatView
from companion_ui.dialogs import Dialog
from companion_ui.first_run import FirstRun
from companion_ui.idle import idle_minutes
from companion_ui.journal_view import JournalView
from companion_ui.memory_view import MemoryView
from companion_ui.model_picker import ModelPicker
from companion_ui.notify import Notifier
from companion_ui.prose import OFFLINE_SCHEME
from companion_ui.self_view import SelfView
from companion_ui.today_view import TodayView
from companion_ui.widgets import Banner, button, centred, column, frame, label, row

_IDLE_WATCH_MS = 30_000
_STATUS = {
    "asleep": "Asleep",
    "waking": "Waking up…",
    "idle": "Ready",
    "recalling": "Remembering…",
    "thinking": "Thinking…",
    "speaking": "Speaking",
    "reflecting": "Reflecting…",
    "browsing": "Browsing…",
}


class Window(QMainWindow):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self.bridge = Bridge(home)
        self.first_run: FirstRun | None = None
        self._model, self._doing, self._browsing = "", "asleep", False
        self.setWindowTitle("Companion")
        self.resize(980, 700)
        self.setMinimumSize(720, 520)
        self._follow_system_colours()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_colours)

        self.avatar, self.name, self.status = Avatar(128), label("", "title"), label("", "faint")
        self.chat, self.memory = ChatView(self.bridge), MemoryView(self.bridge)
        self.today, self.browser = TodayView(self.bridge), BrowserView(self.bridge)
        self.journal, self.own = JournalView(self.bridge), SelfView(self.bridge)
        self._notifier = Notifier(self)
        self._model_button = button("", self._choose_model, "quiet")
        self._views = QStackedWidget()
        self._main = frame("", row(self._side_bar(), self._views, spacing=0))
        self.trouble = Banner()
        self._screens = QStackedWidget()
        self._screens.addWidget(centred(column(None, self.trouble, None)))
        self._screens.addWidget(self._main)
        self.setCentralWidget(self._screens)

        self.bridge.activity.connect(self._show_activity)
        self.bridge.progress.connect(self.chat.banner.show_progress)
        self.bridge.notice.connect(lambda text: self.chat.banner.show_message(text, {"Dismiss": self.chat.banner.hide}))
        self.memory.erased.connect(self.chat.reload)
        self.browser.page.working.connect(self._show_browsing)
        self.bridge.announced.connect(self._announce)
        self.bridge.life_changed.connect(
            lambda: self.bridge.run(lambda: self.bridge.companion.identity.current.name, self._show_name)
        )
        QDesktopServices.setUrlHandler(OFFLINE_SCHEME, self, "open_offline")  # type: ignore[arg-type]
        self._idle_watch = QTimer(self, interval=_IDLE_WATCH_MS)
        self._idle_watch.timeout.connect(self._report_idle_time)
        self._idle_watch.start()
        self._start()

    @Slot(QUrl)
    def open_offline(self, address: QUrl) -> None:
        self.browser.page.open(HOME + address.path().lstrip("/"))
        self.navigation["Browser"].click()

    def _report_idle_time(self) -> None:
        self.bridge.run(lambda: self.bridge.companion.observe(idle_minutes=idle_minutes()), failed=lambda _: None)

    def closeEvent(self, event: QCloseEvent) -> None:
        QDesktopServices.unsetUrlHandler(OFFLINE_SCHEME)
        self.chat.stop()
        self.bridge.close()
        event.accept()

    def use_model(self, model: str) -> None:
        self.chat.stop()
        self.chat.banner.hide()
        self.bridge.run(
            lambda: change_setting(self.bridge.home, "model.name", resolve(model)), lambda _: self._open({})
        )

    def _side_bar(self) -> QWidget:
        group = QButtonGroup(self)
        self.navigation = {}
        views = {"Chat": self.chat, "Today": self.today, "Memory": self.memory, "Browser": self.browser}
        for number, (title, view) in enumerate((views | {"Journal": self.journal, "Self": self.own}).items(), 1):
            self._views.addWidget(view)
            self.navigation[title] = entry = button(title, partial(self._show_view, view), "nav", checkable=True)
            entry.setShortcut(QKeySequence(f"Ctrl+{number}"))
            group.addButton(entry)
        self.navigation["Chat"].setChecked(True)
        for text in (self.name, self.status):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._model_button.setToolTip("Change the language model")
        who = column(row(None, self.avatar, None), self.name, self.status, spacing=0)
        who.setContentsMargins(0, 4, 0, 18)
        side = frame("side", column(who, *self.navigation.values(), None, self._model_button, spacing=4, margin=14))
        side.setFixedWidth(200)
        return side

    def _follow_system_colours(self) -> None:
        theme.apply(self, theme.system_colours())

    def _show_view(self, view: QWidget) -> None:
        self._views.setCurrentWidget(view)
        view.setFocus()

    def _announce(self, text: str) -> None:
        self.chat.show_announcement(text)
        self._notifier.notify(text)

    def _show_browsing(self, browsing: bool) -> None:
        self._browsing = browsing
        doing = "browsing" if browsing and self._doing in ("idle", "asleep") else self._doing
        self.avatar.show_doing(doing)
        self.status.setText(_STATUS[doing])

    def _show_activity(self, doing: str) -> None:
        self._doing = doing
        self._show_browsing(self._browsing)
        if doing != "waking":
            self.chat.banner.end_progress()

    def _start(self) -> None:
        home = self.bridge.home
        self.trouble.hide()
        self.bridge.run(
            lambda: (has_companion(home), chosen_model(load_settings(home))), self._route, self._cannot_open
        )

    def _route(self, found: tuple[bool, str]) -> None:
        if found[0]:
            self._open({})
        else:
            self.first_run = FirstRun(self.bridge, found[1])
            self.first_run.begun.connect(self._open)
            self._screens.setCurrentIndex(self._screens.addWidget(self.first_run))

    def _open(self, birth: dict[str, Any]) -> None:
        def work() -> tuple[str, str]:
            companion = self.bridge.open(**birth)
            return companion.identity.current.name, chosen_model(load_settings(companion.home))

        self._main.setEnabled(False)
        self.bridge.run(work, self._opened, self.first_run.fail if birth and self.first_run else self._cannot_open)

    def _show_name(self, name: str) -> None:
        self.name.setText(name)
        self.setWindowTitle(name)

    def _opened(self, names: tuple[str, str]) -> None:
        name, self._model = names
        self._show_name(name)
        self._model_button.setText(CHAT_MODELS[self._model].title if self._model in CHAT_MODELS else "My own model")
        self._main.setEnabled(True)
        self._screens.setCurrentWidget(self._main)
        if self.first_run:
            self.first_run.deleteLater()
            self.first_run = None
        self.chat.reload()
        self.chat.setFocus()
        self._wake()

    def _wake(self) -> None:
        def work() -> bool:
            companion = self.bridge.companion
            companion.wake()
            companion.start()
            return not companion.history(1)

        self._show_activity("waking")
        self.chat.banner.show_progress(Progress(f"Waking {self.name.text()}. You can start typing"))
        self.bridge.run(work, lambda new: self.chat.greet() if new else None, self._cannot_wake)

    def _cannot_wake(self, cause: str) -> None:
        if not cause:
            return
        actions: dict[str, Callable[[], object]] = {"Try again": partial(self._open, {})}
        # The core ends its offer with a command; here it is a button.
        plain = re.sub(r": `companion model \S+`", "", cause)
        if plain != cause and (offered := next_model(self._model)):
            actions[f"Use {CHAT_MODELS[offered].title}"] = partial(self.use_model, offered)
        self._show_activity("asleep")
        self.chat.banner.show_message(plain, actions | {"Choose a model…": self._choose_model})

    def _cannot_open(self, cause: str) -> None:
        self._screens.setCurrentIndex(0)
        self.trouble.show_message(cause, {"Try again": self._start})

    def _choose_model(self) -> None:
        picker = ModelPicker(self._model)
        if Dialog(self, "Its language model", [picker], "Use this one").ask():
            self.use_model(picker.chosen)
