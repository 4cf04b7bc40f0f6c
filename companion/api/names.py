"""The classes, records and events that `companion.api` hands out on first use."""

from companion.agent.actions import Action
from companion.agent.reply import Reply
from companion.api.catalogue import Catalogue, ListedModel
from companion.api.companion import Companion
from companion.api.describe import Describe
from companion.api.home import Home, JournalPage
from companion.api.sites import Sites
from companion.browser.approval import Request
from companion.browser.attempts import Attempt, StepRecord
from companion.browser.policy import RefusedError
from companion.browser.session import Browser
from companion.browser.skills.library import Skill
from companion.browser.task_log import Outcome
from companion.config import Settings
from companion.events import (
    Activity,
    Announced,
    Event,
    LifeChanged,
    MemoryChanged,
    Notice,
    OnProgress,
    PlansChanged,
    Progress,
)
from companion.home.forgetting import Receipt
from companion.home.safekeeping import Restored
from companion.home.studying import Backlog
from companion.identity.card import Card
from companion.identity.creed import Creed, CreedFile, Self
from companion.identity.history import Revision
from companion.identity.record import Identity
from companion.identity.snapshots import Snapshot
from companion.journal.check import Audit
from companion.life.character.revising import Suggestion
from companion.life.life import Today
from companion.memory.about_you import Line, Section
from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory
from companion.memory.erase import Preview
from companion.memory.goals import Goal, Thought
from companion.memory.importers.run import ImportReport
from companion.memory.interview import INTERVIEW
from companion.memory.projects.records import Piece, Project
from companion.sources.calendars import CalendarEvent
from companion.sources.library import Source
from companion.tools.lists.items import ListItem
from companion.tools.reminders.book import Reminder
from companion.tools.servers.records import ToolServer
from companion.tools.web.watches import Watch
from companion.voice.speech import Speech

__all__ = [
    "INTERVIEW",
    "Action",
    "Activity",
    "Announced",
    "Attempt",
    "Audit",
    "Backlog",
    "Belief",
    "Browser",
    "CalendarEvent",
    "Card",
    "Catalogue",
    "Companion",
    "Creed",
    "CreedFile",
    "Describe",
    "Event",
    "Goal",
    "Home",
    "Identity",
    "ImportReport",
    "JournalPage",
    "LifeChanged",
    "Line",
    "ListItem",
    "ListedModel",
    "Memory",
    "MemoryChanged",
    "Notice",
    "OnProgress",
    "Outcome",
    "Piece",
    "PlansChanged",
    "Preview",
    "Progress",
    "Project",
    "Receipt",
    "RefusedError",
    "Reminder",
    "Reply",
    "Request",
    "Restored",
    "Revision",
    "Section",
    "Self",
    "Settings",
    "Sites",
    "Skill",
    "Snapshot",
    "Source",
    "Speech",
    "StepRecord",
    "Suggestion",
    "Thought",
    "Today",
    "ToolServer",
    "Watch",
]
