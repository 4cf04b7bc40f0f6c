import shutil
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest

from companion import Companion
from companion.home.safekeeping import restore
from companion.store.backups import automatic

SECRET = "Zuleika is my secret."


def unpacked(backup):
    with zipfile.ZipFile(backup) as archive:
        return b"".join(map(archive.read, archive.namelist())).lower()


def everything(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and not path.name.endswith("-shm")}


def texts(home):
    with Companion.open(home) as companion:
        return [memory.text for memory in companion.memories()]


@pytest.fixture
def three_backups(companion, clock, home):
    for text in ("I took up rowing.", SECRET, "I like tea."):
        companion.say(text)
        companion.tick()
        clock.advance(timedelta(hours=6))
    return list(automatic(home))


@pytest.mark.parametrize("by", ["word", "id"])
def test_every_backup_is_kept_and_none_has_it(companion, three_backups, home, clock, tmp_path, by):
    first, what = three_backups[0].read_bytes(), "Zuleika" if by == "word" else companion.recall("Zuleika", k=1)[0].id
    assert "No backup is deleted" in str(companion.preview_forget(what).remarks())
    receipt = companion.forget(what)
    assert "are kept without it: 2." in str(receipt.lines()) and receipt.unreachable == ()
    assert (list(automatic(home)), three_backups[0].read_bytes()) == (three_backups, first)
    assert not any(b"zuleika" in unpacked(backup) for backup in three_backups)
    restore(tmp_path / "other", three_backups[2], clock.now())
    with Companion.open(tmp_path / "other") as other:
        assert [memory.text for memory in other.memories()] == ["I like tea.", "I took up rowing."]
        assert other.check_journal().faults == ()


def test_a_memory_that_is_spared_is_spared_in_the_backups(companion, home):
    spared = companion.remember("Ann Arbor is a city.")
    companion.remember("Ann lied.")
    companion.tick()
    companion.forget("Ann", keep=[spared])
    (whole,) = map(unpacked, automatic(home))
    assert (b"ann arbor" in whole, b"ann lied" in whole) == (True, False)


def test_what_a_restore_replaced_loses_only_that(companion, three_backups, reopen, home, clock, holding):
    companion.close()
    kept = restore(home, three_backups[0], clock.now()).replaced
    companion = reopen()
    assert str(kept) in str(companion.preview_forget("Zuleika").remarks())
    assert companion.forget("Zuleika").unreachable == ()
    companion.close()
    assert not holding("Zuleika") and not any(b"zuleika" in unpacked(backup) for backup in three_backups)
    assert texts(kept) == ["I like tea.", "I took up rowing."]


def test_an_id_that_meant_another_memory_before_a_restore_does_not_take_it(
    companion, three_backups, reopen, home, clock
):
    secret = companion.recall("Zuleika", k=1)[0].id
    companion.close()
    kept = restore(home, three_backups[0], clock.now()).replaced
    companion = reopen()
    assert companion.remember("secret") == secret
    companion.forget(secret)
    assert SECRET in texts(kept)


@pytest.mark.parametrize("word", ["qwertyuiop", "Monday"])
def test_a_word_that_the_user_never_said_changes_nothing(companion, three_backups, reopen, home, clock, cli, word):
    store = companion._app.store
    attempt = store.insert("attempts", at=clock.now().isoformat(), day="2027-01-04", goal="Look.", url="", journalled=1)
    store.insert("attempt_steps", attempt_id=attempt, number=1, action="look", url="", screenshot=b"picture")
    companion.backup(home.parent / "b.zip")
    companion.close()
    restore(home, home.parent / "b.zip", clock.now())
    assert "Screenshots" in str(reopen().preview_forget("rowing").remarks())
    reopen().close()
    before = everything(home)
    ran = cli("forget", word)
    assert (ran.code, "Nothing mentions that." in ran.out) == (1, True)
    assert {path: data for path, data in everything(home).items() if data or path in before} == before


def test_copies_that_it_cannot_change_are_named(companion, three_backups, home):
    companion.backup(home / "backups/mine.zip")
    companion.backup(home / "backups/locked.age", passphrase="words")
    three_backups[1].write_bytes(three_backups[1].read_bytes().replace(b"manifest.json", b"manifest.jsom"))
    (broken := home / "replaced/2027-01-01T000000Z").mkdir(parents=True)
    (broken / "companion.db").write_bytes(b"\xff" * 4096 + SECRET.encode())
    named = " ".join(companion.forget("Zuleika").unreachable)
    assert all(str(copy) in named for copy in ("mine.zip", "locked.age", three_backups[1], broken))
    assert (broken / "companion.db").exists() and b"zuleika" not in unpacked(three_backups[2])


def test_a_backup_of_the_first_release_is_scrubbed_too(companion, home, clock, tmp_path):
    (home / "backups").mkdir(exist_ok=True)
    old = Path(
        shutil.copy(
            Path(__file__).parents[1] / "releases/0.1.0/backup.zip", home / "backups/2026-01-01T000000Z-routine.zip"
        )
    )
    assert b"birch" in unpacked(old) and not companion.preview_forget("Birch").empty
    companion.forget("Birch")
    assert b"birch" not in unpacked(old)
    restore(tmp_path / "other", old, clock.now())
    assert texts(tmp_path / "other")


def test_backups_that_the_first_release_marked_as_stale_give_way(companion, three_backups, home):
    companion._app.store.set_mark("stale backups", 1)
    companion.remember("Something new.")
    companion.tick()
    assert len(automatic(home)) == 1 and not set(automatic(home)) & set(three_backups)
