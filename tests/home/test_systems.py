import io
import sys
from pathlib import Path, PureWindowsPath

import pytest
from systems import FOLDERS, simulate

from companion import Companion, InputError, system
from companion.api import Home
from companion.paths import home_folder, models_folder, state_folder, write_atomically


@pytest.fixture(params=FOLDERS)
def user(request, model, tmp_path, monkeypatch):
    """The user's own folder, on each system."""
    simulate(request.param, tmp_path / "José", monkeypatch)
    return tmp_path / "José"


def texts(home):
    with Companion.open(home) as companion:
        return [memory.text for memory in companion.memories()]


def test_nothing_that_is_shared_lies_in_the_home(user):
    Companion.open().close()
    assert home_folder().is_relative_to(user)
    for shared in (models_folder(), state_folder(), system.config_path("home.txt")):
        assert shared.is_relative_to(user) and not system.is_inside(shared, home_folder())


def test_models_of_the_first_release_survive_forgetting_restoring_and_moving(user):
    old = system.Folders(system.APP, appauthor=False).user_cache_path / "models"
    write_atomically(old / "big.gguf", "Dana")
    write_atomically(home_folder() / "cache/chat.state", "Dana")
    with Companion.open() as companion:
        companion.remember("Dana lives in Porto.")
        companion.backup(user / "b.zip")
        assert companion.forget("Dana").unreachable == ()
    assert not list(home_folder().rglob("*.state"))
    Home(home_folder()).restore(user / "b.zip")
    Home(home_folder()).move(user / "Elsewhere")
    assert (home_folder(), texts(None)) == (user / "Elsewhere", ["Dana lives in Porto."])
    assert (models_folder() / "big.gguf").read_text() == "Dana"


def test_the_home_is_private_though_the_window_came_first_and_can_move_back(user):
    state_folder().mkdir(mode=0o700, parents=True)
    (usual := home_folder()).mkdir(mode=0o755, parents=True)
    (usual / ".DS_Store").touch()
    with Companion.open() as companion:
        companion.remember("I took up rowing.")
    assert not system.others_may_enter(usual)
    write_atomically(usual / "logins/site.json", "{}", private=True)
    Home(usual).move(user / "Elsewhere")
    assert [(folder / "logins/site.json").exists() for folder in (usual, home_folder())] == [False, True]
    Home(home_folder()).move(usual)
    assert (home_folder(), texts(None)) == (usual, ["I took up rowing."])


def test_another_spelling_of_the_home_is_the_home_where_the_disk_says_so(user):
    with Companion.open(user / "Mine") as companion:
        if not (user / "MINE").exists():
            companion.backup(user / "MINE/b.zip")
            assert not (user / "Mine/b.zip").exists()
            return
        for write in (companion.backup, companion.export):
            with pytest.raises(InputError, match="inside the companion's home"):
                write(user / "MINE/out")


def test_pages_that_differ_only_in_case_are_both_restored(user, tmp_path):
    with Companion.open(tmp_path / "linux") as companion:
        for name in ("Ideas", "ideas"):
            (companion.home / f"journal/{name}.md").write_text(name)
        pages = sorted(path.read_text() for path in companion.home.glob("journal/?deas.md"))
        companion.backup(user / "b.zip")
    Home(home_folder()).restore(user / "b.zip")
    assert sorted(path.read_text() for path in home_folder().glob("journal/?deas*")) == pages


def test_on_windows_a_rename_waits_for_a_scanner_to_let_go(monkeypatch, tmp_path):
    replace, refusals = Path.replace, [PermissionError(13, "In use")] * 2

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(system, "NAME", "Windows")
    monkeypatch.setattr(Path, "replace", busy)
    write_atomically(tmp_path / "page.md", "Kept.")
    assert (tmp_path / "page.md").read_text() == "Kept."


def test_on_windows_a_pipe_carries_utf8(monkeypatch):
    monkeypatch.setattr(system, "NAME", "Windows")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("café 🎉".encode()), "cp1252"))
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252"))
    system.set_up_streams()
    print(sys.stdin.read(), end="", flush=True)
    assert sys.stdout.buffer.getvalue().decode() == "café 🎉"


def test_a_network_share_has_an_address_that_sqlite_takes():
    assert system.sqlite_address(PureWindowsPath(r"\\nas\my files\c.db")) == "file:////nas/my%20files/c.db"
    assert system.sqlite_address(PureWindowsPath(r"C:\a#b\c.db")) == "file:///C:/a%23b/c.db"
