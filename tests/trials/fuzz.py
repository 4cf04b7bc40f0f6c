"""python tests/trials/fuzz.py times|cards|imports|archives|skills SECONDS FOLDER      (pip install atheris)

Coverage-guided fuzzing of one parser. It stops at any error that is not one of ours, and at any input that takes over
a second of the processor, and leaves that input in FOLDER. What it has learned stays there too, so a run resumes.
"""

import base64
import hashlib
import io
import json
import os
import sys
import tempfile
import time
import zipfile
import zlib
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["companion"]):
    from scripted import START, clock_at, script

    from companion import Companion, CompanionError
    from companion.browser.skills.library import SkillFile
    from companion.config import salvage_settings
    from companion.documents import read_yaml, validate
    from companion.identity.card import read_card
    from companion.memory.dates import named_periods, with_dates
    from companion.store.archive import unpack
    from companion.tools.reminders.grammar import find_phrases, read_timing
    from companion.tools.reminders.schedule import UnclearError, days_meant, settle

KIND, SECONDS, FOLDER = sys.argv[1], sys.argv[2], Path(sys.argv[3]).absolute()
SCRATCH = Path(tempfile.mkdtemp(dir=FOLDER.mkdir(parents=True, exist_ok=True) or FOLDER))
script()
companion = Companion.open(SCRATCH / "home", clock=clock_at())
CARD = json.dumps(
    {"spec": "chara_card_v2", "data": {"name": "Mira", "description": "{{char}} guards {{user}}."}}
).encode()
MESSAGE = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hi"]}, "create_time": 1.7e9}
CHAT = json.dumps([{"id": "a", "current_node": "b", "mapping": {"b": {"parent": None, "message": MESSAGE}}}]).encode()
TAVERN = b'{"user_name": "a"}\n{"name": "Al", "is_user": true, "send_date": "June 19, 2023 2:20pm", "mes": "Hi"}'
NOTE = b"---\ndate: 2025-04-01\n---\n- Saw puffins <!-- importance: 9 -->\n## REM Sleep\n"
TURN = {"uuid": "b", "parent_message_uuid": "a", "sender": "human", "content": [{"type": "text", "text": "> A\nHi"}]}
CLAUDE = json.dumps([{"chat_messages": [{"uuid": "a", "sender": "assistant", "text": "Hi"}, TURN]}]).encode()
POST = {"id": 1, "type": "message", "date": "2024-05-17T10:00:00", "from": "Al", "from_id": "user1"}
SAVED = {"id": 1, "type": "saved_messages", "messages": [POST | {"text": ["Hi", {"type": "blockquote", "text": "A"}]}]}
TELEGRAM = json.dumps({"personal_information": {"user_id": 1}, "chats": {"list": [SAVED]}}).encode()
ANDROID = b"1/12/24, 9:05 PM - Al: Hi\n> A\n1/13/24, 9:06 AM - Bo: IMG-20240113-WA0001.jpg (file attached)\n"
IOS = "[13.01.24, 21:05:00] Al: [Forwarded] Hi\n\u200e[13.01.24, 21:06:00] Bo: A \u200e<attached: a.md>\n".encode()
SUFFIXES = (".json", ".jsonl", ".md", ".zip", ".txt")


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def saved(data, suffix=""):
    (path := SCRATCH / f"input{suffix}").write_bytes(data)
    return path


def times(data):
    text = data.decode(errors="ignore")
    find_phrases(text), named_periods(text, START.date()), with_dates(text, START.date())
    if timing := read_timing(text):
        days_meant(timing, START)
        with suppress(UnclearError):
            settle(timing, START).after(START + timedelta(days=400))


def cards(data):
    read_card(saved(data))


def imports(data):
    if data:
        companion.preview_import(saved(data[1:], SUFFIXES[data[0] % len(SUFFIXES)]))


def archives(data):
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        if data.startswith(b"["):
            Path(folder, "config.toml").write_bytes(data)
            salvage_settings(Path(folder))
        else:
            unpack(saved(data), Path(folder))


def skills(data):
    path = saved(data)
    validate(SkillFile, read_yaml(path), path)


def seeds():
    chunk = b"chara\0" + base64.b64encode(CARD)
    packed = b"chara\0\0" + zlib.compress(base64.b64encode(CARD))
    files = {"companion.db": b"", "journal/a.md": b"Mine."}
    manifest = {"format": 1, "files": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}}
    phrases = "every other Monday at 9:30pm until 3 March 2028 except Fridays|in 2 hours and a half|29 February at noon"
    phrases += "|the last day of each month at quarter to 8 Tokyo time|tomorrow morning|every 3 days for 2 weeks|2/3/27"
    return {
        "times": [phrase.encode() for phrase in f"{phrases}|two weeks ago last Tuesday in May".split("|")],
        "cards": [
            CARD,
            zipped({"card.json": CARD}),
            b"\x89PNG\r\n\x1a\n" + len(chunk).to_bytes(4) + b"tEXt" + chunk + b"crc.",
            b"\x89PNG\r\n\x1a\n" + len(packed).to_bytes(4) + b"zTXt" + packed + b"crc.",
        ],
        "imports": [
            b"\0" + CHAT,
            b"\1" + TAVERN,
            b"\2" + NOTE,
            b"\3" + zipped({"MEMORY.md": NOTE, "SOUL.md": b"", "c.json": CHAT}),
            b"\0" + CLAUDE,
            b"\0" + TELEGRAM,
            b"\4" + ANDROID,
            b"\4" + IOS,
            b"\3" + zipped({"_chat.txt": IOS, "a.md": NOTE}),
        ],
        "archives": [
            zipped(files | {"manifest.json": json.dumps(manifest)}),
            b'[chat]\ntemperature = 1\n[life]\nquiet_from = "7pm"',
        ],
        "skills": [(Path(__file__).parents[2] / "examples/skills.yaml").read_bytes(), learned_skills()],
    }[KIND]


def learned_skills():
    with zipfile.ZipFile(Path(__file__).parents[1] / "releases/0.1.0/backup.zip") as backup:
        backup.extract("companion.db", SCRATCH / "old")
    with Companion.open(SCRATCH / "old") as old:
        old.export_skills(SCRATCH / "skills.yaml")
    return (SCRATCH / "skills.yaml").read_bytes()


def try_one(data):
    started = time.process_time()
    with suppress(CompanionError):
        globals()[KIND](data)
    assert time.process_time() - started < 1, "too slow"


(FOLDER / KIND).mkdir(exist_ok=True)
for number, seed in enumerate(seeds()):
    (FOLDER / KIND / f"seed {number}").write_bytes(seed)
    with suppress(CompanionError):
        globals()[KIND](seed)  # whatever is imported on first use
os.chdir(FOLDER)
atheris.Setup([sys.argv[0], KIND, f"-max_total_time={SECONDS}", "-seed=1", "-timeout=20", "-max_len=8192"], try_one)
atheris.Fuzz()
