"""Copying a Playwright trace without its passwords, cookies and other keys to a site."""

import json
import zipfile
from pathlib import Path
from typing import Any

from companion.browser.passwords import MASK, Passwords

_HEADERS = ("cookie", "set-cookie", "authorization", "proxy-authorization")
_HOLDERS = ("cookies", "localStorage")
_RECORDS = (".trace", ".network")
_DISTINCTIVE = 12
"""A cookie's value this long is masked wherever it shows. A shorter one may be an ordinary word."""


def copy_masked(source: Path, destination: Path, passwords: Passwords) -> None:
    """The pictures are left out if any may show a password."""
    keys = Passwords()
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED) as new:
        records = {name: _masked_lines(old.read(name), keys) for name in old.namelist() if name.endswith(_RECORDS)}
        for name in old.namelist():
            try:
                text = records[name] if name in records else old.read(name).decode()
                new.writestr(name, keys.mask(passwords.mask(text)))
            except UnicodeDecodeError:
                if not (passwords.were_on_show and name.endswith(".jpeg")):
                    new.writestr(name, old.read(name))


def _masked_lines(data: bytes, keys: Passwords) -> str:
    def masked(table: dict[str, Any]) -> dict[str, Any]:
        held = [one for key in _HOLDERS if isinstance(table.get(key), list) for one in table[key]]
        if str(table.get("name")).lower() in _HEADERS:
            held.append(table)
        for entry in held:
            if isinstance(entry, dict) and isinstance(value := entry.get("value"), str):
                if len(value) >= _DISTINCTIVE:
                    keys.add(value)
                entry["value"] = MASK
        return table

    return "".join(f"{json.dumps(json.loads(line, object_hook=masked))}\n" for line in data.splitlines() if line)
