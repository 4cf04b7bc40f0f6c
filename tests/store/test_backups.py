import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlite_utils import Database

from companion import Companion, InputError, StoreError
from companion.errors import DamagedError
from companion.home.safekeeping import restore
from companion.store import schema
from companion.store.backups import automatic, worth_keeping


def texts(companion):
    return [memory.text for memory in companion.memories()]


def test_a_backup_moves_it_whole_while_it_runs(companion, cli, home, tmp_path):
    companion.say("I took up rowing.")
    companion.character.edit(name="Pip")
    (home / "journal/mine.md").write_text("My own page.")
    assert cli("backup", tmp_path / "b.zip").code == cli("export", tmp_path / "out").code == 0
    assert json.loads((tmp_path / "out/episodes.jsonl").read_text().splitlines()[0])["text"] == "I took up rowing."
    assert "rowing" in (tmp_path / "out/journal/2027-01-04.md").read_text()
    for source in ("b.zip", "out"):
        other = tmp_path / f"from {source}"
        assert cli("restore", tmp_path / source, "--home", other).code == 0
        with Companion.open(other) as moved:
            assert (texts(moved), moved.identity) == (texts(companion), companion.identity)
        assert (other / "journal/mine.md").read_text() == "My own page."
    assert "Close that first" in cli("restore", tmp_path / "b.zip").err


def test_a_restore_keeps_what_it_replaces_and_repeats_nothing(companion, model, reopen, home, clock, tmp_path):
    companion.say(model.reminder("in 20 minutes", "stir the soup"))
    companion.say(model.reminder("in 5 hours", "eat it"))
    companion.backup(tmp_path / "b.zip")
    companion.remember("Said after the backup.")
    clock.advance(timedelta(hours=1))
    companion.close()
    _, kept = restore(home, tmp_path / "b.zip", clock.now())
    with Companion.open(kept) as old:
        assert "Said after the backup." in texts(old)
    clock.advance(timedelta(hours=5))
    (companion := reopen()).tick()
    assert ["eat it" in message.text for message in companion.inbox()] == [True]
    assert ([one.text for one in companion.reminders()], companion.today().paused) == (["stir the soup"], True)
    companion.pause(False)
    companion.tick()
    assert companion.reminders() == []


def test_a_restore_that_is_cut_short_at_any_rename_ends_with_one_whole_companion(
    model, reopen, home, clock, tmp_path, monkeypatch
):
    reopen().backup(tmp_path / "b.zip")
    rename, outcomes = Path.rename, set()
    for fatal in range(7):
        (companion := reopen()).remember("Newer.")
        companion.close()
        left = iter(range(fatal))
        with monkeypatch.context() as patch, pytest.raises(StopIteration):
            patch.setattr(Path, "rename", lambda old, new, left=left: (next(left), rename(old, new)))
            restore(home, tmp_path / "b.zip", clock.now())
        companion = reopen()
        outcomes.add((bool(texts(companion)), companion.today().paused))
    assert outcomes == {(True, False), (False, True)}


@pytest.mark.parametrize("harm", ["cut", "flipped", "escapes", "other"])
def test_a_bad_backup_is_refused_and_nothing_changes(companion, reopen, home, clock, tmp_path, harm):
    companion.remember("Still here.")
    companion.backup(path := tmp_path / "b.zip")
    companion.close()
    data = bytearray(path.read_bytes())
    data[200] ^= 0xFF
    path.write_bytes(data[: len(data) // 2] if harm == "cut" else data)
    if harm in ("escapes", "other"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("journal/../../x", "")
            manifest = {"format": 1, "files": {"journal/../../x": "", "companion.db": ""}}
            archive.writestr("manifest.json" if harm == "escapes" else "a.txt", json.dumps(manifest))
    with pytest.raises(InputError, match="damaged"):
        restore(home, path, clock.now())
    assert (texts(reopen()), (home / "replaced").exists(), (home / "x").exists()) == (["Still here."], False, False)


@pytest.mark.parametrize("harm", ["header", "middle", "emptied", "deleted"])
def test_damage_at_launch_is_named_left_alone_and_can_be_restored_from(companion, cli, home, harm):
    companion.remember("I took up rowing.")
    companion.tick()
    companion.close()
    data = (path := home / "companion.db").read_bytes()
    data = {"header": b"x" * 100 + data[100:], "middle": data[:20480] + b"\xff" * 8192 + data[28672:]}.get(harm, b"")
    path.unlink() if harm == "deleted" else path.write_bytes(data)
    result = cli("say", "Hello")
    assert result.code == 2 and "companion.db" in result.err and "`companion restore`" in result.err
    assert not path.exists() if harm == "deleted" else path.read_bytes() == data
    assert cli("restore").code == 0
    assert "rowing" in cli("recall", "rowing").out


def test_a_locked_database_is_named(companion, home, monkeypatch):
    companion.close()
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *given, **more: connect(*given, **more, timeout=0))
    with closing(connect(home / "companion.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked by another program"):
            Companion.open(home)


def test_it_backs_up_only_what_is_new_and_before_an_import(companion, clock, home, tmp_path):
    for text in ("One.", "", "Two."):
        if text:
            companion.remember(text)
        companion.tick()
        clock.advance(timedelta(hours=6))
    (tmp_path / "notes.md").write_text("A note.")
    companion.import_from(tmp_path / "notes.md")
    assert [path.name[11:] for path in automatic(home)] == [
        "090000Z-routine.zip",
        "210000Z-routine.zip",
        "030000Z-import.zip",
    ]


def test_thinning_keeps_days_then_weeks_then_months():
    kept = set()
    for step in range(4 * 730):
        kept = worth_keeping([*kept, now := datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=6 * step)])
    ages = sorted((now - at).days for at in kept)
    assert set(range(7)) <= set(ages) and 300 < ages[-1] < 366 and len(ages) <= 24


def test_an_older_database_is_backed_up_and_then_migrated(model, home):
    home.mkdir()
    with closing(Database(home / "companion.db")) as database:
        schema.migrations.apply(database, stop_before="m004_life")
    Companion.open(home).close()
    assert [path.name.endswith("migration.zip") for path in automatic(home)] == [True]


def test_forgetting_reaches_backups_and_replaced_copies(companion, reopen, home, clock, holding):
    companion.remember("Zuleika is my secret.")
    companion.remember("I took up rowing.")
    companion.tick()
    companion.close()
    restore(home, None, clock.now())
    clock.advance(timedelta(hours=1))
    companion = reopen()
    companion.remember("Only here.")
    assert "replaced" not in str(companion.forget("Only here").lines())
    assert "which a restore replaced" in str(companion.forget("Zuleika").lines())
    companion.close()
    (backup,) = automatic(home)
    with zipfile.ZipFile(backup) as archive:
        whole = b"".join(map(archive.read, archive.namelist())).lower()
    assert (b"zuleika" in whole, b"rowing" in whole, holding("Zuleika")) == (False, True, [])


def test_backups_that_forgetting_had_to_leave_go_with_the_next_sound_one(companion, home, clock, monkeypatch):
    def damaged(*_):
        raise DamagedError("It is damaged.")

    companion.remember("Zuleika is my secret.")
    companion.tick()
    (old,) = automatic(home)
    clock.advance(timedelta(hours=1))
    with monkeypatch.context() as patch:
        patch.setattr("companion.home.copies.back_up", damaged)
        assert "the automatic backups, which stay" in companion.forget("Zuleika").unreachable[0]
    assert old.exists()
    clock.advance(timedelta(hours=6))
    companion.tick()
    assert len(automatic(home)) == 1 and not old.exists()


def test_restoring_the_backup_that_forgetting_made_keeps_what_it_replaces(companion, reopen, home, clock):
    companion.remember("Zuleika is my secret.")
    companion.tick()
    companion.forget("Zuleika")
    companion.close()
    _, kept = restore(home, None, clock.now())
    reopen().tick()
    assert (kept / "companion.db").exists()


def test_a_backup_replaces_only_another_backup(companion, tmp_path):
    (notes := tmp_path / "notes.md").write_text("Mine.")
    with pytest.raises(InputError, match="some other file"):
        companion.backup(notes)
    for _ in range(2):
        companion.backup(tmp_path / "b.zip")
    assert notes.read_text() == "Mine."


def test_the_doctor_names_each_problem_with_its_remedy(companion, cli, home):
    companion.remember("Something.")
    companion.tick()
    next(iter(automatic(home))).write_bytes(b"PK")
    home.chmod(0o755)
    (home / "feed.jsonl").write_text("nonsense\n")
    ran = cli("doctor")
    assert ran.code == 1
    assert all(remedy in ran.out for remedy in ("chmod 700", "`companion backup FILE`", "feed.jsonl:1"))


def test_a_full_disk_is_named_and_loses_nothing_that_was_acknowledged(companion, reopen):
    store = companion._app.store
    store.value(f"PRAGMA max_page_count = {store.value('PRAGMA page_count') + 5}")
    kept = []
    with pytest.raises(StoreError, match="disk is full"):
        for number in range(1000):
            kept.append(companion.remember(f"Note {number}. " * 100))
    assert kept and [memory.id for memory in reopen().memories()][::-1] == kept


def test_the_home_is_its_owners_alone_unless_the_folder_is_shared(model, tmp_path):
    for name, mode in (("own", 0o700), ("shared", 0o755)):
        (folder := tmp_path / name).mkdir(mode=0o755)
        if name == "shared":
            (folder / "other.txt").touch()
        Companion.open(folder).close()
        assert [path.stat().st_mode & 0o777 for path in (folder, folder / "companion.db", folder / "journal")] == [
            mode,
            0o600,
            0o700,
        ]
