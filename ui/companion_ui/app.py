"""Start-up: the window is shown first, and everything slow happens behind it."""

import argparse
import signal
import sys
from pathlib import Path

from companion.api import APP, CompanionError, home_folder, in_words
from companion_ui import desktop


def main() -> None:
    parser = argparse.ArgumentParser(prog="companion-app", description="Open the companion's window.")
    parser.add_argument("--home", help="the companion's folder (also COMPANION_HOME)")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--hidden", action="store_true", help="start in the tray, or minimised where there is none")
    what.add_argument("--install", action="store_true", help="add a menu entry and the `companion` command (Linux)")
    what.add_argument("--uninstall", action="store_true", help="remove those, and keep your data")
    options = parser.parse_args()
    try:
        if options.install:
            print("\n".join(f"Wrote {path}" for path in desktop.install()))
        elif options.uninstall:
            print(*(f"Removed {path}" for path in desktop.uninstall()), "Your companion and its models stay.", sep="\n")
        else:
            sys.exit(_run(options.home, options.hidden))
    except (CompanionError, OSError) as error:
        parser.exit(2, f"{in_words(error)}\n")


def _run(given: str | None, hidden: bool) -> int:
    from PySide6.QtCore import Qt  # only now, so that installing needs no display libraries
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication, QMessageBox

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Companion")
    app.setDesktopFileName(APP)
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(desktop.ICON)))
    try:
        home = home_folder(given)
    except CompanionError as error:
        box = QMessageBox(QMessageBox.Icon.Warning, "Companion", str(error))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()
        raise
    app.setQuitOnLastWindowClosed(False)  # it may live on in the tray, and a dialog may then be the last
    while moved := _show(home, hidden):
        home, hidden = moved, False
    return 0


def _show(home: Path, hidden: bool) -> Path | None:
    """Until the window closes. Returns the folder to open next, if the user chose another."""
    from PySide6.QtWidgets import QApplication

    from companion_ui.instance import Instance

    if not (instance := Instance(home)).claim():
        if not hidden:
            instance.knock()
        return None
    from companion_ui.window import Window  # slow, so a second launch does not wait for it

    window = Window(home)
    instance.knocked.connect(window.come_forward)
    window.closed.connect(lambda: QApplication.exit(0))
    if hidden:
        window.tuck_away()
    else:
        window.show()
    QApplication.exec()
    window.bridge.wait_until_closed()
    instance.release()
    window.deleteLater()
    return window.next_home
