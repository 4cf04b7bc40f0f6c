"""Settings. Each is saved as it is changed; `config.py` declares them, and checks what is typed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from companion.api import Companion, Home, Settings, Sites
from companion_ui import desktop
from companion_ui.bridge import Bridge
from companion_ui.connections import ExtrasPane, ToolServersPane
from companion_ui.keeping import Keeping
from companion_ui.preferences import Preferences
from companion_ui.tray import has_tray
from companion_ui.widgets import Banner, Part, button, centred, column, frame, label, row, row_led_by, scrolling, when

_TITLES = {
    "chat.user_name": "Your name",
    "chat.trace": "Show why it replied",
    "voice.speak": "Speak every reply",
    "voice.language": "Language",
    "voice.headphones": "I wear headphones",
    "calendar.file": "Reminders file",
    "life.quiet_from": "Quiet hours from",
    "life.quiet_until": "Quiet hours until",
    "life.messages_per_day": "Messages a day",
    "life.minutes_per_day": "Minutes of work a day",
    "life.on_battery": "Work on battery",
    "self.revisions_per_month": "Changes a month",
    "self.ask_first": "Ask before changing",
    "self.snapshot_days": "Days between snapshots",
    "browser.allowed_sites": "Allowed sites",
    "browser.documents": "Your documents",
    "browser.search": "Search site",
    "model.gpu_layers": "GPU layers",
    "model.threads": "Threads",
    "model.unload_after_minutes": "Minutes until it sleeps",
}
_KEYS = """Ctrl+1 to Ctrl+9 go to the views, Ctrl+F searches memory, and Ctrl+comma comes here.
Enter sends, Shift+Enter starts a line, Esc stops a reply, and Page Up scrolls back.
Ctrl+N starts a new conversation, and Ctrl+O hands it a file. Hold F2 to talk.
Ctrl+plus and Ctrl+minus size the text, Ctrl+W closes the window, and Ctrl+Q quits."""


def _setting(title: str, about: str, entry: QWidget) -> QWidget:
    entry.setAccessibleName(title)
    return frame("", row_led_by(column(label(title), label(about, "faint"), spacing=0), entry, spacing=16))


class SettingsView(QWidget):
    restart_wanted, saved = Signal(), Signal()
    text_size_stepped = Signal(int)

    def __init__(
        self, bridge: Bridge, keeping: Keeping, preferences: Preferences, choose_model: Callable[[], object]
    ) -> None:
        super().__init__()
        self._bridge, self.banner = bridge, Banner()
        self.fields: dict[str, QCheckBox | QLineEdit] = {}
        self.at_login, self.in_tray = QCheckBox(), QCheckBox()
        self.at_login.clicked.connect(
            lambda on: self._run(partial(desktop.set_start_at_login, bridge.home.path if on else None))
        )
        self.in_tray.setChecked(preferences.stays_in_tray())
        self.in_tray.clicked.connect(preferences.set_stays_in_tray)
        self._about_data, self._move = label("", "faint"), button("Move…", keeping.move)
        show_folder = button("Open folder", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(bridge.home.path)))
        safety = {"Back up…": keeping.back_up, "Back up encrypted…": keeping.back_up_encrypted}
        safety |= {"Restore…": keeping.restore_from_file}
        at_login = _setting("Start at login", "Reminders arrive only while it is running.", self.at_login)
        self._tray_row = _setting("Stay in the tray when closed", "Closing the window then hides it.", self.in_tray)
        steps = {"Smaller text": -1, "Larger text": 1}
        sizes = row(*(button(title, partial(self.text_size_stepped.emit, by)) for title, by in steps.items()), None)
        sections: dict[str, list[Part]] = {
            "You and your desktop": [*self._rows("chat"), at_login, self._tray_row, sizes],
            "Voice": self._rows("voice"),
            "Its own life": self._rows("life"),
            "Its self": self._rows("self"),
            "Browser": self._rows("browser"),
            "Calendar": self._rows("calendar"),
            "Tools": [ToolServersPane(bridge, self.banner)],
            "Extras": [ExtrasPane(bridge, self.banner)],
            "Model": [row(button("Choose a model…", choose_model), None), *self._rows("model")],
            "Data folder": [
                self._about_data,
                row(*(button(*action) for action in safety.items()), None),
                row(
                    show_folder,
                    self._move,
                    button("Export…", keeping.export),
                    button("Check-up", keeping.check_up),
                    None,
                ),
            ],
            "Keys": [label(_KEYS, "faint")],
        }
        cards = (
            frame("card", column(label(title, "heading"), *parts, spacing=10, margin=14))
            for title, parts in sections.items()
        )
        top = centred(column(label("Settings", "title"), self.banner), (24, 20, 24, 4))
        self.setLayout(column(top, scrolling(centred(column(*cards, None, spacing=10), (24, 6, 24, 16))), spacing=0))

    def showEvent(self, _: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        if self.isVisible():
            self._bridge.run(partial(_read, self._bridge.home), self._show, self.banner.tell)

    def _rows(self, section: str) -> list[Part]:
        rows: list[Part] = []
        declared = type(getattr(Settings(), section)).model_fields
        for key in (key for key in _TITLES if key.startswith(f"{section}.")):
            field = declared[key.partition(".")[2]]
            self.fields[key] = entry = QCheckBox() if field.annotation is bool else QLineEdit()
            if isinstance(entry, QCheckBox):
                entry.clicked.connect(partial(self._save_tick, key, entry))
            else:
                entry.editingFinished.connect(partial(self._save_text, key, entry))
                entry.setFixedWidth(200 if field.default in ("", []) else 76)
            rows.append(_setting(_TITLES[key], (field.description or "").replace("`", ""), entry))
        return rows

    def _show(self, found: tuple[Settings, str, bool, bool]) -> None:
        settings, about_data, movable, at_login = found
        for key, entry in self.fields.items():
            section, _, name = key.partition(".")
            value = getattr(getattr(settings, section), name)
            if isinstance(entry, QCheckBox):
                entry.setChecked(value)
            elif not entry.isModified():
                entry.setText(", ".join(value) if isinstance(value, list) else str(value).removesuffix(".0"))
        self._about_data.setText(about_data)
        self._move.setEnabled(movable)
        self.at_login.setChecked(at_login)
        self._tray_row.setVisible(has_tray())

    def _save_tick(self, key: str, entry: QCheckBox) -> None:
        self._save(key, entry.isChecked())

    def _save_text(self, key: str, entry: QLineEdit) -> None:
        if entry.isModified():
            entry.setModified(False)
            self._save(key, entry.text().strip())

    def _save(self, key: str, value: Any) -> None:
        def work() -> bool:
            if key != "browser.allowed_sites":
                return self._bridge.home.change_setting(key, value)
            _allow_only(self._bridge.companion, value.replace(",", " ").split())
            return True

        def saved(holds_at_once: bool) -> None:
            if not holds_at_once:
                self.banner.show_message(
                    "Saved. It holds from the next start.", {"Restart now": self._restart}, failed=False
                )
            self.saved.emit()
            self.reload()

        def refused(cause: str) -> None:
            self.banner.tell(f"{_TITLES[key]} is unchanged. {cause.replace(f'{key}: ', '')}")
            self.reload()

        self.banner.hide()
        self._bridge.run(work, saved, refused)

    def _run(self, work: Callable[[], object]) -> None:
        self._bridge.run(work, failed=self.banner.tell)

    def _restart(self) -> None:
        self.banner.hide()
        self.restart_wanted.emit()


def _allow_only(companion: Companion, sites: list[str]) -> None:
    Sites.check(sites)  # a bad one changes nothing
    for site in companion.allowed_sites():
        if site not in sites and site in companion.allowed_sites():  # one can take another spelling of it along
            companion.allow_site(site, False)
    for site in sites:
        companion.allow_site(site)


def _read(home: Home) -> tuple[Settings, str, bool, bool]:
    backups, movable = home.backups(), home.can_move()
    latest = f"The latest is from {when(backups[-1])}." if backups else "There is none yet."
    about = f"{home.path}\nIt backs itself up there. {latest} Keep a backup on another disk too."
    if not movable:
        about += " It was chosen with --home or COMPANION_HOME, so it cannot be moved from here."
    return home.settings(), about, movable, desktop.starts_at_login()
