"""Character cards (V1 to V3, as JSON, PNG or CHARX), read as an original self."""

import base64
import io
import json
import re
import zipfile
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
    personality: str
    notices: tuple[str, ...]
    """What the companion will not use."""
    source: str
    """The whole card as JSON, kept with the birth record."""

    def as_self(self, under: Self) -> Self:
        """The values, boundaries and goals stay those of the creed's file."""
        given = {"name": self.name, "personality": self.personality or under.personality}
        return validate(Self, under.model_dump() | given, "The card")


def read_card(path: Path) -> Card:
    document = parse_json(_card_text(path), path)
    fields = _lowered(document)
    fields = _lowered(fields.get("data")) or fields

    def text(key: str) -> str:
        return clean(value) if isinstance(value := fields.get(key), str) else ""

    if not (name := text("name")) or not fields.keys() & {"description", "personality", "first_mes"}:
        raise InputError(f"{path}: is not a character card: it needs a name, and a description or personality.")
    whole = _expand(f"{text('personality')} {text('description')}", text("nickname") or name)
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
            chunks = _text_chunks(data)
            if not (encoded := chunks.get(b"ccv3") or chunks.get(b"chara")):
                raise InputError(f"{path}: this picture has no character card in it. Sites and editors often strip it.")
            data = base64.b64decode(encoded + b"==")
        elif data.startswith(b"PK") or zipfile.is_zipfile(io.BytesIO(data)):  # it may stand behind a JPEG
            with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("card.json") as file:
                data = file.read(_LARGEST_CARD + 1)
            if len(data) > _LARGEST_CARD:
                raise InputError(f"{path}: the card in it is larger than the limit of {_LARGEST_CARD >> 20} MB.")
    except (*ZIP_FAULTS, KeyError, OSError) as error:
        raise InputError(f"{path}: the card in it cannot be read: {error}.") from None
    return decode(data, path)


def _text_chunks(png: bytes) -> dict[bytes, bytes]:
    chunks, position = {}, len(_PNG)
    while position + 8 <= len(png):
        length = int.from_bytes(png[position : position + 4])
        if png[position + 4 : position + 8] == b"tEXt":
            keyword, _, text = png[position + 8 : position + 8 + length].partition(b"\0")
            chunks[keyword.lower()] = text
        position += length + 12
    return chunks
