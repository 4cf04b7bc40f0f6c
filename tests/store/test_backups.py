import json
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlite_utils import Database

from companion import Companion, InputError, StoreError
from companion.api import Home
from companion.home.safekeeping import restore
from companion.store import schema
from companion.store.archive import verify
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
    kept = restore(home, tmp_path / "b.zip", clock.now()).replaced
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
    rename, outcomes = Path.replace, set()
    for fatal in range(9):
        (companion := reopen()).remember("Newer.")
        companion.close()
        left = iter(range(fatal))
        with monkeypatch.context() as patch, pytest.raises(StopIteration):
            patch.setattr(Path, "replace", lambda old, new, left=left: (next(left), rename(old, new)))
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
        with pytest.raises(StoreError, match="locked by another program") as refusal:
            Companion.open(home)
    assert refusal.value.remedy is None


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


@pytest.mark.parametrize("wrong_by", [0, 1500, -1500])
def test_thinning_keeps_days_then_weeks_then_months_whatever_the_clock_once_said(wrong_by):
    kept = {}
    for step in range(4 * 730):
        now = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=6 * step)
        kept[step] = now + timedelta(days=wrong_by if step == 4 * 700 else 0)
        worth = worth_keeping(kept)
        kept = {name: at for name, at in kept.items() if name in worth}
    ages = sorted((step - name) // 4 for name in kept)
    assert set(range(7)) <= set(ages) and 270 < ages[-1] < 366 and len(ages) <= 24


def test_an_older_database_is_backed_up_and_then_migrated(model, home):
    home.mkdir()
    with closing(Database(home / "companion.db")) as database:
        schema.migrations.apply(database, stop_before="m004_life")
    Companion.open(home).close()
    assert [path.name.endswith("migration.zip") for path in automatic(home)] == [True]


@pytest.mark.parametrize("change", ["journal", "reminder", "list"])
def test_a_change_that_adds_no_memory_is_backed_up(companion, clock, home, change):
    reminder = companion.add_reminder("dentist", clock.now() + timedelta(days=9))
    companion.add_item("shopping", "tea")
    companion.tick()
    if change == "journal":
        (home / "journal/mine.md").write_text("Mine.")
    elif change == "reminder":
        companion.edit_reminder(reminder.id, text="doctor")
    else:
        companion.edit_item(companion.list_items()[0].id, "coffee")
    clock.advance(timedelta(hours=6))
    companion.tick()
    assert len(automatic(home)) == 2


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("[chat]\ntemprature = 1\n", "[chat] temprature = 1"),
        ("[chat]\ntemperature = 9\n", "[chat] temperature = 9"),
        ('[modl]\nname = "x"\n', "[modl]"),
        ('[model]\nname = "C:\\Users\\m.gguf"\n', "[model] name"),
    ],
)
def test_a_mistyped_setting_is_left_out_of_a_restore_and_named(companion, cli, home, tmp_path, typed, named):
    companion.remember("I took up rowing.")
    (home / "config.toml").write_text(
        f'[browser]\nallowed_sites = [\n  "a.test",\n]\n{typed}[life]\nminutes_per_day = 7'
    )
    companion.backup(tmp_path / "b.zip")
    ran = cli("restore", tmp_path / "b.zip", "--home", other := tmp_path / "other")
    assert ran.code == 0 and f"Left out, as no valid setting: {named}" in ran.out
    settings = Home(other).settings()
    assert (settings.browser.allowed_sites, settings.life.minutes_per_day) == (["a.test"], 7)
    assert f"# {typed.splitlines()[-1]}" in (other / "config.toml").read_text()


def test_no_flipped_bit_or_password_ends_in_a_traceback(companion, tmp_path):
    companion.backup(path := tmp_path / "b.zip")
    whole, refused = path.read_bytes(), 0
    for place in [*range(60), *range(len(whole) - 420, len(whole))]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        try:
            verify(path)
        except InputError:
            refused += 1
    assert refused > 100
    path.write_bytes(re.sub(b"(?s)(PK\x01\x02.{4})\x00", lambda header: header[1] + b"\x01", whole))
    with pytest.raises(InputError, match="with a password"):
        verify(path)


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
