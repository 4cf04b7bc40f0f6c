"""A backup under a passphrase, as an age file (age-encryption.org). The whole of it passes through memory."""

from contextlib import suppress
from pathlib import Path

import pyrage

from companion.errors import InputError, PassphraseError, StoreError
from companion.paths import write_atomically

_STARTS = (b"age-encryption.org/v1", b"-----BEGIN AGE ENCRYPTED FILE-----")
_NO_KEY_FITS = "Decryption failed"
"""The library has one class of error, and this is its wording when the header does not open."""


def is_encrypted(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(64).startswith(_STARTS)
    return False


def encrypt(data: bytes, target: Path, passphrase: str) -> None:
    """The file is written only once the data has been decrypted again and found the same."""
    locked = pyrage.passphrase.encrypt(data, passphrase)
    if pyrage.passphrase.decrypt(locked, passphrase) != data:
        raise StoreError(f"{target}: the encrypted backup did not read back as it was written.")
    write_atomically(target, locked)


def decrypt(path: Path, passphrase: str | None) -> bytes:
    locked = path.read_bytes()
    if locked.startswith(_STARTS[0] + b"\n-> ") and b"-> scrypt " not in locked[:64]:
        raise InputError(f"{path}: is encrypted to a key. Decrypt it with `age`, and restore the zip.")
    if not passphrase:
        raise PassphraseError(f"{path}: is encrypted, and needs its passphrase.")
    try:
        return bytes(pyrage.passphrase.decrypt(locked, passphrase))
    except pyrage.DecryptError as error:
        if _NO_KEY_FITS in str(error):
            raise PassphraseError(f"{path}: the passphrase is wrong.") from None
        raise InputError(f"{path}: cannot be decrypted, and may be damaged: {str(error).splitlines()[0]}.") from None
