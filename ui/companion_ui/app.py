"""Start-up: the window is shown first, and everything slow happens behind it."""

import argparse
import signal
import sys

from PySide6.QtWidgets import QApplication

from companion.paths import APP, home_folder
from companion_ui.avatar import app_icon
from companion_ui.window import Window


def main() -> None:
    parser = argparse.ArgumentParser(prog="companion-app", description="Open the companion's window.")
    parser.add_argument("--home", help="the companion's folder (also COMPANION_HOME)")
    home = home_folder(parser.parse_args().home)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Companion")
    app.setDesktopFileName(APP)
    app.setStyle("Fusion")
    app.setWindowIcon(app_icon())
    window = Window(home)
    window.show()
    status = app.exec()
    window.bridge.wait_until_closed()
    sys.exit(status)
