"""Settings, declared once. They live in `config.toml` in the home; a test holds docs/settings.md to them."""

import re
import threading
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import tomlkit
from pydantic import AfterValidator, BeforeValidator, Field

from companion.documents import MAX_FORM_BYTES, Form, decode, fold_key, read_keyed, read_table, validate
from companion.errors import InputError
from companion.paths import write_atomically

FILE = "config.toml"
_changing = threading.Lock()
_Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class ModelSettings(Form):
    name: str = Field(
        "", description="A catalogue name, the path of a GGUF or a server's address. Empty picks by hardware."
    )
    remote: str = Field("", description="Another computer, by its host name, to which you agree to send your words.")
    threads: int = Field(
        0, ge=0, le=512, description="CPU threads. 0 is one per physical core, without efficiency cores."
    )
    gpu_layers: int = Field(-1, ge=-1, description="Layers to put on the GPU. -1 is as many as fit, 0 is none.")
    context_tokens: int = Field(
        4096, ge=1024, le=262144, description="The longest prompt. Chat history is trimmed at 40% of it."
    )
    cache_megabytes: int = Field(
        1024, ge=16, description="Cap on all cached prefixes together. One full prompt always fits."
    )
    prefixes: int = Field(12, ge=4, le=256, description="How many kinds of prompt stay cached at once.")
    cache_type: Annotated[Literal["f16", "q8_0"], _Lower] = Field(
        "f16", description="`f16`, or `q8_0` for half the memory (needs flash attention)."
    )
    flash_attention: bool = Field(True, description="Use flash attention where the back end has it.")
    unload_after_minutes: float = Field(30, ge=0, description="Free the models' memory after this long. 0 is never.")


class ChatSettings(Form):
    user_name: str = Field("", max_length=60, description="What it calls you.")
    temperature: float = Field(0.5, ge=0, le=2, description="0 always picks the likeliest word.")
    reply_tokens: int = Field(800, ge=16, le=4096, description="The longest reply; at most a quarter of the context.")
    trace: bool = Field(False, description="Keep a record of why each turn went as it did.")


class MemorySettings(Form):
    embedder: Annotated[Literal["english", "multilingual"], _Lower] = Field(
        "english", description="`english` or `multilingual`. A change re-embeds in the background."
    )
    device: Annotated[Literal["cpu", "cuda", "mps"], _Lower] = Field(
        "cpu", description="Where the embedder and reranker run: `cpu`, `cuda` or `mps`."
    )
    reflection_threshold: int = Field(150, ge=1, description="It reflects once new importance sums to this.")


def _as_list(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _search_address(address: str) -> str:
    """Browsers write `%s` for the words."""
    address = address.replace("%s", "{}")
    if address and not re.fullmatch(r"https?://[^\s/{}?]+[/?]\S*\{\}\S*", address):
        raise ValueError("must be an address with {} in place of the words, such as https://example.org/search?q={}")
    return address


class BrowserSettings(Form):
    path: str = Field("", description="Chromium, Chrome or Edge. Empty looks in the usual places.")
    allowed_sites: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        [], description="The only live sites that it may reach, such as en.wikipedia.org."
    )
    documents: str = Field("", description="A folder of Markdown and text files for the offline library to serve.")
    search: Annotated[str, AfterValidator(_search_address)] = Field(
        "", description="Where “look it up” searches: an address with {} in place of the words. Empty is nowhere."
    )
    downloads: str = Field("downloads", min_length=1, description="The folder for downloads, counted from the home.")
    watch_minutes: float = Field(60, ge=1, le=1e6, description="How often a watched page is looked at.")


def _clock_time(value: Any) -> Any:
    """`22:00`, `7`, `7.30`, `10pm` and TOML's own time of day all become `HH:MM`."""
    found = re.fullmatch(r"(\d\d?)(?:[:.h](\d\d)(?::00)?)?\s*([ap])?\.?m?\.?", str(value).strip().lower())
    if not found or int(found[1]) > (12 if found[3] else 24) or int(found[2] or 0) > 59:
        raise ValueError("must be a time of day, such as 22:00")
    hour = int(found[1]) % 12 + 12 * (found[3] == "p") if found[3] else int(found[1]) % 24
    return f"{hour:02}:{found[2] or '00'}"


ClockTime = Annotated[str, BeforeValidator(_clock_time)]
Faculty = Literal["memory", "skills", "drives", "guardian", "reflection", "ideas", "lessons", "practice"]


class LifeSettings(Form):
    paused: bool = Field(False, description="Start nothing of its own. Reminders and watched pages carry on.")
    quiet_from: ClockTime = Field("22:00", description="From this time it starts no message. Reminders still arrive.")
    quiet_until: ClockTime = Field("08:00", description="The end of quiet hours. Equal to the start means none.")
    messages_per_day: int = Field(
        3, ge=0, le=50, description="The most notes, questions and offers that it starts in a day."
    )
    minutes_per_day: float = Field(20, ge=0, le=1440, description="Computer time for its own goals and snapshots.")
    on_battery: bool = Field(False, description="Do its own work on battery too.")
    feed: str = Field("", description="A JSON Lines file of your state. Empty is `feed.jsonl` in the home.")
    off: Annotated[list[Annotated[Faculty, _Lower]], BeforeValidator(_as_list)] = Field(
        [],
        description="For experiments: any of memory, skills, drives, ideas, practice, guardian, reflection, lessons.",
    )


class SelfSettings(Form):
    revisions_per_month: float = Field(2, ge=0, le=1000, description="The most that reflection makes. 0 is none.")
    ask_first: bool = Field(False, description="A change that reflection proposes waits for your word.")
    show_original: bool = Field(False, description="Show reflection the original self, which may itself cause change.")
    snapshot_days: float = Field(7, ge=0.01, le=3660, description="The time between scheduled snapshots.")
    probes: Annotated[
        list[str], BeforeValidator(lambda value: ([value] if value else []) if isinstance(value, str) else value)
    ] = Field([], description="Probe files to ask besides the shipped one.")


class VoiceSettings(Form):
    speak: bool = Field(False, description="Speak every reply aloud, and not only those to what you have said aloud.")
    language: Annotated[str, _Lower] = Field(
        "en", pattern="^(auto|[a-z]{2,3})$", description="What you speak, such as `en` or `de`. `auto` is slower."
    )
    headphones: bool = Field(False, description="Hands-free, it listens while it speaks, so you can talk over it.")


class CalendarSettings(Form):
    file: str = Field("", description="An `.ics` file in which to keep your reminders up to date. Empty is none.")


class Settings(Form):
    model: ModelSettings = ModelSettings()
    chat: ChatSettings = ChatSettings()
    memory: MemorySettings = MemorySettings()
    browser: BrowserSettings = BrowserSettings()
    life: LifeSettings = LifeSettings()
    self: SelfSettings = SelfSettings()
    voice: VoiceSettings = VoiceSettings()
    calendar: CalendarSettings = CalendarSettings()


def holds_at_once(key: str) -> bool:
    """The others are read at the start."""
    return key.startswith(("life.", "browser.", "voice.", "calendar.")) and key not in (
        "life.off",
        "browser.watch_minutes",
    )


def load_settings(home: Path) -> Settings:
    path = home / FILE
    return validate(Settings, read_table(path), path) if path.exists() else Settings()


def checked_setting(key: str, value: Any) -> tuple[str, Any]:
    """Both as the file would have them."""
    section, _, name = (fold_key(part) for part in key.partition("."))
    if not name:
        raise InputError(f"{key}: a setting is named like model.threads.")
    return f"{section}.{name}", getattr(getattr(validate(Settings, {section: {name: value}}, key), section), name)


def change_setting(home: Path, key: str, value: Any) -> Settings:
    """Set `section.name`, keeping the rest of the file as its owner wrote it."""
    path = home / FILE
    key, value = checked_setting(key, value)
    section, name = key.split(".")
    with _changing:
        load_settings(home)
        document = tomlkit.parse(read_keyed(path)) if path.exists() else tomlkit.document()
        table = document.setdefault(_as_spelled(document, section), tomlkit.table())
        table[_as_spelled(table, name)] = value
        write_atomically(path, tomlkit.dumps(document))
        return load_settings(home)


def salvage_settings(home: Path) -> list[str]:
    """Turn whatever keeps the file from loading into comments. Returns the first line of each such statement."""
    with suppress(InputError):
        load_settings(home)
        return []
    text = (home / FILE).read_bytes()[:MAX_FORM_BYTES]
    sound, header, kept, left_out = "", "", [], []
    for statement in re.split(r"(?m)^(?=[ \t]*(?:\[|[^#\s=][^=\n]*=))", decode(text, home / FILE, errors="replace")):
        line = statement.strip().partition("\n")[0]
        if line.startswith("["):
            header = line
        if (line == header or header in sound) and _loads(sound + statement):
            sound += statement
            kept.append(statement)
        else:
            left_out.append(line if line == header else f"{header} {line}".strip())
            kept += [f"# {one}\n" for one in statement.splitlines()]
    write_atomically(home / FILE, "".join(kept))
    return left_out


def _loads(text: str) -> bool:
    try:
        Settings.model_validate(tomllib.loads(text))
    except (ValueError, RecursionError):
        return False
    return True


def _as_spelled(table: Any, key: str) -> str:
    return next((spelled for spelled in table if fold_key(spelled) == key), key)
