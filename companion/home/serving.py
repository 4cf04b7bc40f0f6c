"""Its memory as an MCP server. Each call opens the home only to read, so a window can open and close meanwhile."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from companion.clock import Clock
from companion.config import load_settings
from companion.documents import read_text
from companion.errors import CompanionError, InputError, in_words
from companion.identity.record import load_identity
from companion.journal.pages import LARGEST_PAGE, latest_day
from companion.memory.about_you import about_you
from companion.memory.stream import MemoryStream
from companion.model.protocol import Encoder
from companion.store.database import Store
from companion.tools.reminders.book import Reminders

_MOST_LINES = 60


def memory_server(home: Path, encoder: Encoder, clock: Clock) -> MCPServer:
    server = MCPServer("companion", version=version("desk-companion"), log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    @contextmanager
    def opened() -> Iterator[MemoryStream]:
        try:
            with closing(Store(home, only_read=True)) as store:
                names = load_settings(home).chat.user_name, load_identity(store).current.name
                yield MemoryStream(store, encoder, clock, *names)
        except (CompanionError, OSError) as error:
            raise ToolError(in_words(error)) from None

    @tool
    def recall(query: str, k: Annotated[int, Field(ge=1, le=100)] = 10) -> list[dict[str, Any]]:
        """Search what the user has told their companion, by meaning. The best match comes first."""
        with opened() as memory:
            memory.catch_up()
            found = [hit.memory for hit in memory.recall.search(query, k).hits]
        return [
            {"id": one.id, "text": one.text, "speaker": one.speaker, "at": one.at.isoformat(), "source": one.source}
            for one in found
        ]

    @tool
    def portrait() -> dict[str, list[str]]:
        """What the companion believes about the user, their people and what is coming up."""
        with opened() as memory:
            sections = about_you(memory, clock.now().date(), _MOST_LINES)
        return {section.title: [line.text for line in section.lines] for section in sections}

    @tool
    def reminders() -> list[dict[str, Any]]:
        """The user's pending reminders, the soonest first."""
        with opened() as memory:
            pending = Reminders(memory.store, clock).pending()
        return [{"id": one.id, "text": one.text, "due": one.due.isoformat(), "repeats": one.repeats} for one in pending]

    @tool
    def journal(day: str = "") -> str:
        """A page of the companion's journal, in Markdown: a day as YYYY-MM-DD, or else the latest."""
        with opened():
            if day and not re.fullmatch(r"\d{4}-\d\d-\d\d", day):
                raise InputError("A day is written as YYYY-MM-DD.")
            page = home / "journal" / f"{day}.md" if day else latest_day(home / "journal", clock.now().date())
            if not (page and page.exists()):
                raise InputError(f"The journal has no page for {day or 'any day'}.")
            return read_text(page, LARGEST_PAGE)

    return server
