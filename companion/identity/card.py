"""Character cards (V1 to V3, as JSON, PNG or CHARX), read as an original self."""

import base64
import io
import json
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from companion.documents import ZIP_FAULTS, clean, decode, parse_json, read_bytes, validate
from companion.errors import InputError
from companion.identity.creed import MAX_PERSONALITY, Self

_LARGEST_FILE = 100 << 20
_LARGEST_CARD = 16 << 20
_PNG = b"\x89PNG\r\n\x1a\n"
_UNUSED = {
    "system_prompt": "its system prompt (the creed takes that place)",
    "post_history_instructions": "its post-history instructions",
    "scenario": "its scenario",
    "first_mes": "its first message",
    "mes_example": "its example messages",
    "character_book": "its lorebook",
}


@dataclass(frozen=True)
class Card:
    name: str
    """Empty if the card has none."""
    personality: str
    notices: tuple[str, ...]
    """What the companion will not use."""
    source: str
    """The whole card as JSON, kept with the birth record."""

    def as_self(self, under: Self) -> Self:
        """The values, boundaries and goals stay those of the creed's file."""
        given = {"name": self.name or under.name, "personality": self.personality or under.personality}
        return validate(Self, under.model_dump() | given, "The card")


def read_card(path: Path, name: str | None = None) -> Card:
    """`name` is for a card that has none."""
    document = parse_json(_card_text(path), path)
    fields = _lowered(document)
    fields = _lowered(fields.get("data")) or fields

    def text(key: str) -> str:
        return clean(value) if isinstance(value := fields.get(key), str) else ""

    described = "description" in fields and ("name" in fields or "spec" in _lowered(document))
    if not (described or fields.keys() & {"personality", "first_mes"}):
        raise InputError(f"{path}: is not a character card: it needs a personality, or a name and a description.")
    name = text("name") or clean(name or "")
    whole = _expand(f"{text('personality')} {text('description')}", text("nickname") or name or "the companion")
    personality = whole
    if len(whole) > MAX_PERSONALITY:
        personality = re.sub(r"(?<=[.!?]) [^.!?]*$", "", whole[:MAX_PERSONALITY])
    unused = [what for key, what in _UNUSED.items() if fields.get(key)]
    notices = [f"Kept but not used from the card: {', '.join(unused)}."] if unused else []
    if personality != whole:
        notices.append(f"The card's description was cut from {len(whole):,} to {len(personality):,} characters.")
    return Card(name[:60], personality, tuple(notices), json.dumps(document))


def _lowered(table: Any) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in table.items()} if isinstance(table, dict) else {}


def _expand(text: str, name: str) -> str:
    text = re.sub(r"(?i)\{\{char\}\}|<bot>|<char>", lambda _: name, text)
    text = re.sub(r"(?i)\{\{user\}\}|<user>", "the user", text)
    text = re.sub(r"(?i)\{\{(?:random|pick)::?([^,:}]*)[^{}]*\}\}", r"\1", text)
    return " ".join(re.sub(r"\{\{[^{}]*\}\}", "", text).split())


def _card_text(path: Path) -> str:
    data = read_bytes(path, _LARGEST_FILE)
    try:
        if data.startswith(_PNG):
            if not (encoded := _chunk_text(data, b"ccv3") or _chunk_text(data, b"chara")):
                raise InputError(f"{path}: this picture has no character card in it. Sites and editors often strip it.")
            _check_size(encoded, path)
            data = base64.b64decode(encoded + b"==")
        elif data.startswith(b"PK") or zipfile.is_zipfile(io.BytesIO(data)):  # it may stand behind a JPEG
            with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("card.json") as file:
                data = file.read(_LARGEST_CARD + 1)
            _check_size(data, path)
    except (*ZIP_FAULTS, KeyError, OSError) as error:
        raise InputError(f"{path}: the card in it cannot be read: {error}.") from None
    return decode(data, path)


def _check_size(card: bytes, path: Path) -> None:
    if len(card) > _LARGEST_CARD:
        raise InputError(f"{path}: the card in it is larger than the limit of {_LARGEST_CARD >> 20} MB.")


def _chunk_text(png: bytes, keyword: bytes) -> bytes:
    """Of the last text chunk with this keyword. Picture editors save a tEXt chunk again as zTXt or iTXt."""
    kind, body, position = b"", b"", len(_PNG)
    while position + 8 <= len(png):
        length = int.from_bytes(png[position : position + 4])
        if (this := png[position + 4 : position + 8]) in (b"tEXt", b"zTXt", b"iTXt"):
            word, _, rest = png[position + 8 : position + 8 + length].partition(b"\0")
            if word.lower() == keyword:
                kind, body = this, rest
        position += length + 12
    compressed = kind == b"zTXt" or (kind == b"iTXt" and body.startswith(b"\1"))
    if kind == b"zTXt":
        body = body[1:]  # after the method
    elif kind == b"iTXt":
        body = body[2:].split(b"\0", 2)[-1]  # after the flag, the method, the language and the translated keyword
    return zlib.decompressobj().decompress(body, _LARGEST_CARD + 1) if compressed else body
