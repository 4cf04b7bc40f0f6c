import io
import os
import sys
import time
from contextlib import ExitStack
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from companion_ui.window import Window
from driver import Driver
from fakes import ScriptedModel, WordEncoder, stand_in
from hypothesis import settings
from servers import Server

from companion import Companion, ManualClock
from companion.cli.main import main

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPANION_HOME", str(tmp_path / "home"))
    for kind in ("CONFIG", "DATA", "STATE", "BIN"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / "xdg" / kind.lower()))
    return tmp_path / "home"


@pytest.fixture
def clock():
    return ManualClock(datetime(2027, 1, 4, 9, 0, tzinfo=ZoneInfo("Europe/Lisbon")))


@pytest.fixture
def encoder():
    return WordEncoder()


@pytest.fixture
def model(monkeypatch, tmp_path, encoder):
    """Puts the scripted model and encoder in place of the real ones."""
    scripted = ScriptedModel()
    monkeypatch.setenv("COMPANION_MODELS", str(tmp_path / "models"))
    stand_in(scripted, encoder, monkeypatch.setattr)
    return scripted


@pytest.fixture
def reopen(home, clock):
    """Closes the companion that is open, if any, and opens it again."""
    opened = []

    def again(**options):
        while opened:
            opened.pop().close()
        opened.append(Companion.open(home, clock=clock, **options))
        return opened[0]

    yield again
    while opened:
        opened.pop().close()


@pytest.fixture
def companion(model, reopen):
    return reopen()


@pytest.fixture
def ask(companion, model):
    """Says a message for which the model writes these calls."""
    return lambda message, *calls, **others: companion.say(model.calls(message, *calls, **others))


@pytest.fixture
def tell(companion, model):
    """Says a message that is read as one statement of this matter."""
    return lambda message, matter, topic="", **more: companion.say(model.tells(message, matter, topic=topic, **more))


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["companion", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run


@pytest.fixture
def holding(home):
    """The files under the home that have a word in their bytes. Call it with the companion closed."""
    return lambda word: [
        p.name for p in home.rglob("*") if p.is_file() and word.lower().encode() in p.read_bytes().lower()
    ]


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait


@pytest.fixture
def server():
    """Starts a web server on loopback."""
    with ExitStack() as servers:
        yield lambda pages=None, tls=None: servers.enter_context(Server(pages or {}, tls))


@pytest.fixture
def launch(qtbot, home):
    """Opens the real window, closing the one before."""
    windows = []

    def close():
        for window in windows:
            window.quit()
            window.bridge.wait_until_closed()

    def open_window(folder=home):
        close()
        windows.append(Window(folder))
        qtbot.addWidget(windows[-1])
        windows[-1].show()
        return Driver(qtbot, windows[-1])

    yield open_window
    close()
