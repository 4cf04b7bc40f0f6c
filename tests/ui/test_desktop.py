import configparser
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest
from companion_ui import desktop, notify, window
from companion_ui.instance import Instance
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QScrollArea, QWidget

from companion import Companion, InputError
from companion.api import Home
from companion.config import load_settings
from companion.paths import home_folder


@pytest.fixture
def app(model, launch):
    (driver := launch()).begin()
    return driver


def choosing(monkeypatch, path):
    for name in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))


def report(app, opener, text):
    def read(_):
        app.see(text)
        app.click("Close")

    app.in_dialog(opener, read)


def test_a_second_launch_raises_the_first_window_and_leaves(qtbot, home):
    first = Instance(home)
    assert first.claim()
    with qtbot.waitSignal(first.knocked, timeout=60_000):
        assert subprocess.run([sys.executable, "-m", "companion_ui"], timeout=60).returncode == 0
    first.release()


def test_settings_are_saved_checked_and_taken_up(app, home, model):
    def enter(key, text):
        (entry := app.window.settings.fields[key]).selectAll()
        app.qtbot.keyClicks(entry, text + "\r")

    app.click("Settings")
    app.until(app.window.settings.fields["life.quiet_from"].text)
    enter("life.quiet_from", "9pm")
    app.until(lambda: app.window.settings.fields["life.quiet_from"].text() == "21:00")
    enter("life.messages_per_day", "many")
    app.see("Messages a day is unchanged.")
    enter("browser.allowed_sites", "example.org, https://b.example")
    app.until(lambda: load_settings(home).browser.allowed_sites == ["example.org", "https://b.example"])
    enter("browser.allowed_sites", "c.example https://b.example")
    app.until(lambda: load_settings(home).browser.allowed_sites == ["c.example", "https://b.example"])
    enter("chat.user_name", "Zed")
    app.click("Restart now")
    app.until(lambda: not app.window.side.isEnabled() or app.window.bridge.companion._app.memory.user_name == "Zed")
    app.click("Chat")
    app.say("Hello")
    assert "Zed" in model.chats[-1].messages[0].text


def test_a_damaged_database_is_restored_from_the_window(app, launch, home):
    app.say("I took up rowing.")
    app.window.bridge.companion.backup(home / "backups/2099-01-01T000000Z-routine.zip")
    app.window.bridge.wait_until_closed()
    (home / "companion.db").write_bytes(b"x" * 5000)
    (app := launch()).see("It has been left as it is")
    report(app, "Restore that backup", "What it replaced is in")
    app.see("I took up rowing.")


def test_backing_up_and_exporting(app, monkeypatch, tmp_path):
    app.say("I took up *rowing*.")
    app.click("Settings")
    choosing(monkeypatch, tmp_path / "b.zip")
    report(app, "Back up…", "b.zip, and checked it.")
    choosing(monkeypatch, tmp_path)
    report(app, "Export…", "Wrote")
    assert r"> I took up \*rowing\*." in next(tmp_path.glob("companion-*/memories/*.md")).read_text()


def test_an_encrypted_backup_needs_its_passphrase_typed_twice(app, monkeypatch, tmp_path, home):
    def type_it(dialog):
        first, second = dialog.findChildren(QLineEdit)
        first.setText("open sesame")
        second.setText("open sesam")
        assert not dialog.go.isEnabled()
        second.setText("open sesame")
        dialog.go.click()

    monkeypatch.setattr(app.window.keeping, "_work", lambda _, work: work(lambda _: None))
    app.click("Settings")
    choosing(monkeypatch, tmp_path / "b.age")
    app.in_dialog("Back up encrypted…", type_it)
    assert Home(tmp_path / "other").restore(tmp_path / "b.age", passphrase="open sesame").replaced is None


def test_text_is_as_large_where_a_point_is_a_pixel(app, monkeypatch):
    monkeypatch.setattr(app.window, "logicalDpiY", lambda: 72)
    app.window._apply_theme()
    assert "font-size: 14.0pt" in app.window.styleSheet()


def test_on_a_mac_the_dock_brings_it_back_and_a_notification_stays_text(app, monkeypatch):
    started, mac = [], SimpleNamespace(platform="darwin")
    for module in (window, notify):
        monkeypatch.setattr(module, "sys", mac)
    monkeypatch.setattr(notify, "QProcess", SimpleNamespace(startDetached=lambda *command: started.append(command)))
    monkeypatch.setattr(window, "has_tray", lambda: True)
    app.window._preferences.set_stays_in_tray(True)
    app.window.close()
    notify.notify(app.window, app.window.tray, 'Say "hi" & go')
    QApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    ((program, arguments),) = started
    assert (program, arguments[-1], "hi" in arguments[1], app.window.isVisible()) == (
        "osascript",
        'Say "hi" & go',
        False,
        True,
    )


def test_the_data_folder_moves_and_is_not_born_afresh_when_its_drive_is_gone(model, launch, monkeypatch, tmp_path):
    monkeypatch.delenv("COMPANION_HOME")
    (app := launch(old := home_folder())).begin()
    app.say("I took up rowing.")
    app.click("Settings")
    choosing(monkeypatch, new := tmp_path / "drive")
    report(app, "Move…", "The data folder is now")
    app.until(lambda: app.window.next_home == new)
    assert {path.name for path in old.iterdir()} <= {"writer.lock"}
    with Companion.open() as moved:
        assert (moved.home, moved.recall("rowing", 1)[0].text) == (new, "I took up rowing.")
    new.rename(tmp_path / "unplugged")
    with pytest.raises(InputError, match="Connect its drive"):
        Companion.open()


def test_geometry_is_remembered(app, launch):
    app.window.resize(730, 530)
    assert launch().window.size().toTuple() == (730, 530)


def test_text_size_has_limits_and_is_remembered(app, launch):
    def size(window):
        return window.chat.composer.entry.font().pointSizeF(), window.chat.composer.entry.height()

    usual = size(app.window)
    app.click("Settings")
    for _ in range(5):
        app.click("Larger text")
    larger = size(app.window)
    assert (usual[0], larger[0], larger[1] > usual[1]) == (10.5, 15.8, True)
    assert size(launch().window) == larger


@pytest.mark.parametrize("tray", [True, False])
def test_closing_keeps_it_running_only_if_asked_and_there_is_a_tray(app, monkeypatch, tray):
    monkeypatch.setattr("companion_ui.window.has_tray", lambda: tray)
    closed = []
    app.window.closed.connect(lambda: closed.append(True))
    app.window.settings.in_tray.click()
    app.window.close()
    assert (app.window.isVisible(), bool(closed)) == (False, not tray)
    app.window.tray.quit.emit()
    assert closed == [True]


def test_a_message_that_cannot_be_stored_goes_back_to_be_sent_again(app):
    (store := app.window.bridge.companion._app.store).value("PRAGMA query_only = ON")
    app.say("Keep this.")
    app.see("That was not sent.")
    app.window.bridge.notice.emit("No backup either.")
    assert all(text in app.text() for text in ("That was not sent.", "No backup either."))
    assert (app.window.chat.composer.entry.toPlainText(), "Keep this." in app.text()) == ("Keep this.", False)
    store.value("PRAGMA query_only = OFF")


def test_every_view_has_a_key_and_every_control_a_name(app):
    app.window.activateWindow()
    app.until(lambda: QApplication.activeWindow() is app.window)
    app.qtbot.keyClick(app.window, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    app.until(app.window.memory.search.hasFocus)
    app.qtbot.keyClick(app.window, Qt.Key.Key_9, Qt.KeyboardModifier.ControlModifier)
    app.until(app.window.settings.isVisible)
    stops = [one for one in app.window.findChildren(QWidget) if one.focusPolicy() & Qt.FocusPolicy.TabFocus]
    words = {one: one.accessibleName() or (isinstance(one, QAbstractButton) and one.text()) or "" for one in stops}
    assert [
        one for one, name in words.items() if not any(map(str.isalpha, name)) and not isinstance(one, QScrollArea)
    ] == []


def test_installing_and_uninstalling_touch_only_their_own_files(tmp_path, home):
    entry, icon, command = desktop.install()
    desktop.set_start_at_login(odd := tmp_path / 'a "b" 100% \\ c')
    assert (
        subprocess.run([command, "config", "model.threads"], capture_output=True, text=True).stdout
        == "model.threads = 0\n"
    )
    (login := configparser.ConfigParser(interpolation=None)).read(
        tmp_path / "xdg/config/autostart/desk-companion.desktop"
    )
    line = login["Desktop Entry"]["Exec"].replace("\\\\", "\\").replace("%%", "%")
    assert shlex.split(line)[-3:] == ["--hidden", "--home", str(odd)]
    command.write_text("someone else's")
    assert desktop.uninstall() == desktop.install() == [entry, icon]
    assert (command.read_text(), desktop.starts_at_login()) == ("someone else's", False)
