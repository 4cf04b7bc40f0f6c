import os
import shutil
import subprocess
import time
import zipfile

import pytest

from companion import Companion, InputError


@pytest.fixture
def locked(companion, cli, tmp_path, monkeypatch):
    companion.remember("Zuleika is my secret.")
    monkeypatch.setenv("COMPANION_PASSPHRASE", "två ord")
    assert cli("backup", tmp_path / "out/b.age", "--encrypt").code == 0
    return tmp_path / "out/b.age"


def test_only_the_passphrase_opens_it_and_a_wrong_one_is_not_damage(locked, cli, tmp_path, monkeypatch):
    assert list(locked.parent.iterdir()) == [locked] and locked.read_bytes().startswith(b"age-encryption.org/v1\n")
    assert cli("restore", locked, "--home", tmp_path / "new").code == 0
    with Companion.open(tmp_path / "new") as restored:
        assert restored.memories()[0].text == "Zuleika is my secret."
    locked.write_bytes((whole := locked.read_bytes())[:-50])
    cut = cli("restore", locked, "--home", tmp_path / "other")
    locked.write_bytes(whole)
    monkeypatch.setenv("COMPANION_PASSPHRASE", "tva ord")
    wrong = cli("restore", locked, "--home", tmp_path / "other")
    monkeypatch.delenv("COMPANION_PASSPHRASE")
    none = cli("restore", locked, "--home", tmp_path / "other")
    assert (cut.code, wrong.code, none.code, (tmp_path / "other").exists()) == (2, 2, 2, False)
    assert "damaged" in cut.err and "COMPANION_PASSPHRASE" in none.err
    assert wrong.err == f"{locked}: the passphrase is wrong.\n"


def test_it_replaces_no_file_that_the_passphrase_does_not_open(locked, companion):
    for passphrase, cause in (("", "is empty"), (None, "some other file"), ("another", "some other file")):
        with pytest.raises(InputError, match=cause):
            companion.backup(locked, passphrase=passphrase)


@pytest.mark.skipif(not (shutil.which("age") and hasattr(os, "openpty")), reason="it needs the age program")
def test_the_age_program_opens_it(locked, tmp_path):
    keyboard, terminal = os.openpty()
    command = ["age", "--decrypt", "--output", tmp_path / "b.zip", locked]
    with subprocess.Popen(command, stdin=terminal, start_new_session=True) as age:
        while age.poll() is None:
            os.write(keyboard, "två ord\n".encode())
            time.sleep(0.2)
    assert "companion.db" in zipfile.ZipFile(tmp_path / "b.zip").namelist()
