"""Telling each file's format, and handing it to its reader."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from companion.documents import parse_json
from companion.errors import InputError
from companion.memory.importers import chatgpt, claude, notes, sillytavern, telegram, whatsapp
from companion.memory.importers.files import CHAT_SUFFIXES, LARGEST_CHAT_TEXT, LARGEST_NOTE, NOTE_SUFFIXES, File
from companion.memory.importers.records import Skipped, Thread, plain_name, table

_CARD = "A character card is not a memory: it starts a new companion, with `companion --home NEW init --card FILE`."


@dataclass(frozen=True)
class Folder:
    """What the files around a file say of its format."""

    layout: str
    resembles: str
    """The layout that a few file names suggest, which is all that release 0.1.0 went by."""
    alone: bool
    """A single file was given."""


def survey(files: list[File], alone: bool) -> Folder:
    paths = [file.path for file in files]
    return Folder(notes.folder_format(paths), notes.resembles(paths), alone)


def attachments(files: list[File]) -> set[PurePosixPath]:
    """Files that came with a chat. Read as notes, other people's documents would pass for the user's words."""
    sent: set[tuple[PurePosixPath, str]] = set()
    for file in files:
        if whatsapp.is_named_as_export(file.path) and len(files) > 1:
            with suppress(InputError):  # reported when the chat is read
                names = whatsapp.attachments(file.text(LARGEST_CHAT_TEXT)) - {plain_name(file.path.name)}
                sent.update((file.path.parent, name) for name in names)
    paths = [file.path for file in files]
    return telegram.not_to_read(paths) | {path for path in paths if (path.parent, plain_name(path.name)) in sent}


def read(file: File, folder: Folder, skipped: Skipped) -> Iterator[Thread]:
    if folder.layout != notes.NOTES:
        if file.suffix in NOTE_SUFFIXES and notes.holds_memories(file.path):
            yield notes.read_agent_memory(file.text(), file.path, folder.layout, skipped)
        else:
            skipped["persona, skill and settings files"] += 1
    elif file.suffix in NOTE_SUFFIXES:
        yield _read_text(file, folder, skipped)
    elif file.suffix == ".jsonl":
        yield sillytavern.read(file.text(), file.label, skipped)
    elif file.suffix in CHAT_SUFFIXES:
        yield from _read_json(file, folder.alone, skipped)
    elif telegram.is_page(file.path):
        raise InputError(f"{file.label}: {telegram.AS_HTML}")
    elif not folder.alone:
        skipped["files of other kinds"] += 1
    elif file.suffix in (".png", ".charx"):
        raise InputError(f"{file.label}: {_CARD}")
    else:
        raise InputError(f"{file.label}: only zip, JSON, JSONL, Markdown and text files, or folders, can be imported.")


def _read_text(file: File, folder: Folder, skipped: Skipped) -> Thread:
    text = file.text(LARGEST_CHAT_TEXT if whatsapp.is_named_as_export(file.path) else None)
    if file.suffix in whatsapp.SUFFIXES and (chat := whatsapp.read(text, file.path, file.label, skipped)):
        as_a_note = notes.read_note(text, file.path, Skipped()) if file.size <= LARGEST_NOTE else None
        return replace(chat, formerly=as_a_note)
    file.check_size()
    note = notes.read_note(text, file.path, skipped)
    if folder.resembles != notes.NOTES and notes.holds_memories(file.path):
        return replace(note, formerly=notes.read_agent_memory(text, file.path, folder.resembles, Skipped()))
    return note


def _read_json(file: File, alone: bool, skipped: Skipped) -> Iterator[Thread]:
    document = parse_json(telegram.with_json_escapes(file.text()), file.label)
    items = chatgpt.conversations_in(document)
    keys = {key for item in items for key in table(item)}
    if "mapping" in keys:
        yield from chatgpt.read(items, skipped)
    elif "mes" in keys:
        yield sillytavern.read_messages([table(item) for item in items], file.label, skipped)
    elif "chat_messages" in keys:
        yield from claude.read(items, skipped)
    elif telegram.chats_in(document):
        yield from telegram.read(document, skipped)
    elif keys & {"spec", "first_mes"} or {"name", "personality"} <= keys:
        raise InputError(f"{file.label}: {_CARD}")
    elif alone:
        raise InputError(f"{file.label}: has no messages from ChatGPT, Claude, Telegram or SillyTavern in it.")
    else:
        skipped["files of other kinds"] += 1
