"""The main window: first run or trouble, then a side bar beside the views."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import Qt, QTimer, QUrl, Signal, Slot
from PySide6.QtGui import QCloseEvent, QDesktopServices, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from companion.api import Catalogue, Progress, Sites
from companion_ui import theme
from companion_ui.bridge import Bridge, Failure
from companion_ui.browser_view import BrowserView
from companion_ui.chat_view import ChatView
from companion_ui.dialogs import Dialog
from companion_ui.first_run import FirstRun
from companion_ui.idle import idle_minutes
from companion_ui.journal_view import JournalView
from companion_ui.keeping import Keeping
from companion_ui.memory_view import MemoryView
from companion_ui.model_picker import ModelPicker, terms
from companion_ui.notify import notify
from companion_ui.preferences import Preferences
from companion_ui.projects_view import ProjectsView
from companion_ui.prose import OFFLINE_SCHEME
from companion_ui.self_view import SelfView
from companion_ui.settings_view import SettingsView
from companion_ui.side_bar import SideBar
from companion_ui.sources_view import SourcesView
from companion_ui.today_view import TodayView
from companion_ui.tray import Tray, has_tray
from companion_ui.widgets import Banner, centred, column, frame, row

_IDLE_WATCH_MS = 30_000


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.bridge, self._preferences = Bridge(home), Preferences()
        self.first_run: FirstRun | None = None
        self.next_home: Path | None = None
        self._model, self._quitting, self._was_closed = "", False, False
        self.setWindowTitle("Companion")
        self.resize(980, 700)
        self.setMinimumSize(720, 520)
        self._preferences.restore_geometry(self)
        self._apply_theme()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.keeping, self.tray = Keeping(self, self.bridge), Tray(self, self.bridge)
        self._lay_out()
        self._connect()
        self._start()

    def _lay_out(self) -> None:
        self.chat, self.memory = ChatView(self.bridge), MemoryView(self.bridge)
        self.today, self.browser = TodayView(self.bridge), BrowserView(self.bridge)
        self.journal, self.own = JournalView(self.bridge), SelfView(self.bridge)
        self.settings = SettingsView(self.bridge, self.keeping, self._preferences, self._choose_model)
        self._views = {
            "Chat": self.chat,
            "Today": self.today,
            "Memory": self.memory,
            "Browser": self.browser,
            "Journal": self.journal,
            "Self": self.own,
            "Projects": ProjectsView(self.bridge),
            "Sources": SourcesView(self.bridge),
            "Settings": self.settings,
        }
        self.side = SideBar(self._views, self.show_view, self._choose_model)
        self._stack, self._screens, self.trouble = QStackedWidget(), QStackedWidget(), Banner()
        for view in self._views.values():
            self._stack.addWidget(view)
        self._main = frame("", row(self.side, self._stack, spacing=0))
        self._screens.addWidget(centred(column(None, self.trouble, None)))
        self._screens.addWidget(self._main)
        self.setCentralWidget(self._screens)

    def _connect(self) -> None:
        bridge, banner = self.bridge, self.chat.banner
        bridge.activity.connect(self._show_activity)
        bridge.progress.connect(lambda progress: banner.show_progress(progress, self._stop_waking))
        bridge.notice.connect(banner.add)
        bridge.announced.connect(self._announce)
        bridge.life_changed.connect(lambda: bridge.run(lambda: bridge.companion.identity.current.name, self._show_name))
        self.memory.erased.connect(self.chat.reload)
        self.memory.erased.connect(banner.end_progress)
        self.chat.talking.doing.connect(self.side.show_voice)
        self.settings.saved.connect(self.chat.talking.read_settings)
        self.keeping.leaving.connect(self.chat.talking.switch_off)
        self.browser.page.working.connect(self.side.show_browsing)
        self.settings.restart_wanted.connect(self._restart)
        self.settings.text_size_stepped.connect(self._step_text_size)
        self.keeping.leaving.connect(self.chat.stop)
        self.keeping.returned.connect(self._start)
        self.keeping.moved.connect(self._move_to)
        self.tray.opened.connect(self.come_forward)
        self.tray.quit.connect(self.quit)
        cast(QGuiApplication, QGuiApplication.instance()).applicationStateChanged.connect(self._follow_the_dock)
        QDesktopServices.setUrlHandler(OFFLINE_SCHEME, self, "open_offline")  # type: ignore[arg-type]
        shortcuts: dict[str, Callable[[], object]] = {
            "Ctrl+F": partial(self.show_view, "Memory"),
            "Ctrl+,": partial(self.show_view, "Settings"),
            "Ctrl+N": self._new_conversation,
            "Ctrl++": partial(self._step_text_size, 1),
            "Ctrl+=": partial(self._step_text_size, 1),
            "Ctrl+-": partial(self._step_text_size, -1),
            "Ctrl+0": partial(self._step_text_size, 0),
            "Ctrl+W": self.close,
            "Ctrl+Q": self.quit,
        }
        for keys, action in shortcuts.items():
            QShortcut(QKeySequence(keys), self, action)
        self._idle_watch = QTimer(self, interval=_IDLE_WATCH_MS)
        self._idle_watch.timeout.connect(self._report_idle_time)
        self._idle_watch.start()

    def show_view(self, title: str) -> None:
        self.side.entries[title].setChecked(True)
        self._stack.setCurrentWidget(self._views[title])
        self._views[title].setFocus()

    def come_forward(self) -> None:
        self._was_closed = False
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def tuck_away(self) -> None:
        if has_tray():
            self.hide()
        else:
            self.showMinimized()

    def quit(self) -> None:
        if not self._quitting:
            self._quitting = True
            self.close()
            QDesktopServices.unsetUrlHandler(OFFLINE_SCHEME)
            self.tray.hide()
            self.chat.stop()
            self.bridge.close()
            self.closed.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._preferences.save_geometry(self)
        event.accept()  # which only hides it, and never holds up logging out
        self._was_closed = not self._quitting
        if not (self._preferences.stays_in_tray() and has_tray()):
            self.quit()

    @Slot(QUrl)
    def open_offline(self, address: QUrl) -> None:
        self.browser.page.open(Sites.OFFLINE + address.path().lstrip("/"))
        self.show_view("Browser")

    def use_model(self, model: str) -> None:
        self.chat.offer.hide()
        self.bridge.run(partial(self.bridge.home.use_model, model), lambda _: self._restart())

    def _follow_the_dock(self, state: Qt.ApplicationState) -> None:
        """On macOS a click on the Dock icon only makes the application active."""
        if sys.platform == "darwin" and state == Qt.ApplicationState.ApplicationActive and self._was_closed:
            self.come_forward()

    def _new_conversation(self) -> None:
        if self._main.isVisible() and self._main.isEnabled():
            self.show_view("Chat")
            self.chat.new_conversation()

    def _choose_model(self) -> None:
        picker = ModelPicker(self.bridge, self._model)
        if Dialog(self, "Its language model", [picker], "Use this one").ask():
            self.show_view("Chat")
            self.use_model(picker.chosen)

    def _move_to(self, home: Path) -> None:
        self.next_home = home
        self.quit()

    def _report_idle_time(self) -> None:
        self.bridge.run(lambda: self.bridge.companion.observe(idle_minutes=idle_minutes()), failed=lambda _: None)

    def _apply_theme(self) -> None:
        theme.apply(self, theme.system_colours(), self._preferences.text_percent())

    def _step_text_size(self, by: int) -> None:
        self._preferences.step_text_size(by)
        self._apply_theme()

    def _announce(self, text: str) -> None:
        self.chat.show_announcement(text)
        notify(self, self.tray, text)

    def _show_activity(self, doing: str) -> None:
        self.side.show_activity(doing)
        if doing != "waking":
            self.chat.banner.end_progress()

    def _show_name(self, name: str) -> None:
        self.side.name.setText(name)
        self.setWindowTitle(name)

    # Opening the companion

    def _start(self) -> None:
        home = self.bridge.home
        self.trouble.hide()
        self.bridge.attempt(lambda: (home.has_companion(), home.model()), self._route, self._cannot_open)

    def _route(self, found: tuple[bool, str]) -> None:
        if found[0]:
            self._open({})
            return
        if not self.first_run:
            self.first_run = FirstRun(self.bridge, found[1], self.keeping.restore_from_file)
            self.first_run.begun.connect(self._open)
            self._screens.addWidget(self.first_run)
        self._screens.setCurrentWidget(self.first_run)
        self.first_run.user.setFocus()

    def _restart(self, wake: bool = True) -> None:
        self.chat.stop()
        self.chat.talking.switch_off()
        self.chat.banner.hide()
        self._open({}, wake)

    def _open(self, birth: dict[str, Any], wake: bool = True) -> None:
        def work() -> tuple[str, str]:
            companion = self.bridge.open(**birth)
            if companion.writable:
                companion.start(with_model=False)  # reminders must not wait for a download
            return companion.identity.current.name, self.bridge.home.model()

        def failed(failure: Failure) -> None:
            if birth and self.first_run:
                self.first_run.fail(failure.text)
            else:
                self._cannot_open(failure)

        self._main.setEnabled(False)
        self.bridge.attempt(work, lambda names: self._opened(*names, wake), failed)

    def _opened(self, name: str, model: str, wake: bool) -> None:
        self._model = model
        self._show_name(name)
        listed = Catalogue.models().get(model)
        self.side.model.setText(
            listed.title if listed else "My server" if Catalogue.is_server(model) else "My own model"
        )
        self._main.setEnabled(True)
        self._screens.setCurrentWidget(self._main)
        if self.first_run:
            self.first_run.deleteLater()
            self.first_run = None
        self.chat.reload()
        self.chat.talking.read_settings()
        self.settings.reload()
        (self._stack.currentWidget() or self).setFocus()
        if wake:
            self._wake()
        else:
            self._cannot_wake(Failure("Stopped. A download carries on from where it got to."))

    def _wake(self) -> None:
        def work() -> bool:
            companion = self.bridge.companion
            companion.wake()
            companion.start()
            return not companion.history(1)

        self._show_activity("waking")
        waking = Progress(f"Waking {self.side.name.text()}. You can start typing")
        self.chat.banner.show_progress(waking, self._stop_waking)
        self.bridge.attempt(work, self._woken, self._cannot_wake)

    def _woken(self, new: bool) -> None:
        if new:
            self.chat.greet()
        self.bridge.run(lambda: self.bridge.companion.better_model(), self._offer_model)

    def _offer_model(self, name: str | None) -> None:
        if model := Catalogue.models().get(name or ""):
            text = f"{model.title} is a better model for this computer. {terms(model)}"
            actions: dict[str, Callable[[], object]] = {
                "Use it": partial(self.use_model, model.name),
                "Not now": self.chat.offer.hide,
            }
            self.chat.offer.show_message(text, actions, failed=False)

    def _stop_waking(self) -> None:
        """Closing the companion ends whatever it is fetching or loading."""
        self._restart(wake=False)

    def _cannot_wake(self, failure: Failure) -> None:
        if not failure.text:
            return
        actions: dict[str, Callable[[], object]] = {"Try again": self._restart}
        if offered := Catalogue.models().get(failure.model_to_try or ""):
            actions[f"Use {offered.title}"] = partial(self.use_model, offered.name)
        self._show_activity("asleep")
        self.chat.banner.show_message(failure.text, actions | {"Choose a model…": self._choose_model})

    def _cannot_open(self, failure: Failure) -> None:
        actions: dict[str, Callable[[], object]] = {"Try again": self._start}
        if failure.restore:
            if failure.restore.latest:
                actions["Restore that backup"] = partial(self.keeping.restore, None)
            actions["Restore from a file…"] = self.keeping.restore_from_file
        self._screens.setCurrentIndex(0)
        self.trouble.show_message(failure.text, actions)
