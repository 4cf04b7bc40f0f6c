"""Tasks on the offline site. Episode n of a task is always the same, and comes with a check in JavaScript."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from companion.browser.instruction import Instruction
from companion.browser.policy import HOME
from companion.browser.site.pages import GOODS, LUGGAGE, NOTES, TOPICS, shipped_articles
from companion.browser.words import overlap
from companion.clock import MONTHS
from companion.errors import InputError

_NAMES = ("Ada Moreno", "Bo Lindqvist", "Chidi Okafor", "Dara Quinn", "Emi Tanaka", "Farid Haddad", "Gwen Price")
_TITLES = ("Spare keys", "Rainy days", "Paint colours", "Winter soup", "Loose hinge", "Night trains", "Old maps")
_TEXTS = (
    *("Try again on a dry day.", "That worked for me too.", "Ask at the market first.", "It takes about an hour."),
    *("Mine arrived in two parts.", "Could you add a photo?", "The blue one lasts longer."),
)
Made = tuple[str, str, str]
"""A path, an instruction and a check."""


@dataclass(frozen=True)
class Task:
    url: str
    instruction: str
    check: str


def _is(expression: str, expected: object) -> str:
    return f"JSON.stringify({expression}) === {json.dumps(json.dumps(expected, separators=(',', ':')))}"


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _look_up(random: Random) -> Made:
    article = random.choice(shipped_articles())
    return (
        "library",
        f'Search the library for "{article.title}" and open that article.',
        _is("location.pathname", article.url),
    )


def _write_note(random: Random) -> Made:
    title, text = random.choice(_TITLES), random.choice(_TEXTS)
    check = _is("[state.notes[0].title, state.notes[0].text]", [title, text])
    return "notepad", f'Save a note with the title "{title}" and the text "{text}"', check


def _breathe(random: Random) -> Made:
    breaths = random.choice((3, 10, 20))
    return "breathe", f"Start an exercise of {breaths} breaths.", _is("state.breaths", breaths)


def _like(random: Random) -> Made:
    topic = random.choice(TOPICS)
    return "forum", f'Like the thread "{topic}".', _is("state.threads.filter(t => t.liked).map(t => t.title)", [topic])


def _sign_in(random: Random) -> Made:
    user, password = random.choice(_NAMES).split()[0].lower(), f"{random.getrandbits(40):010x}"
    check = _is("[window.account.user, window.account.password]", [user, password])
    return "sign-in", f'Sign in with the username "{user}" and the password "{password}".', check


def _start_thread(random: Random) -> Made:
    title, board, text = (
        random.choice(_TITLES),
        random.choice(("Kitchen", "Outdoors", "Workshop")),
        random.choice(_TEXTS),
    )
    check = _is("['title', 'board', 'replies'].map(key => state.threads[0][key])", [title, board, [text]])
    return "forum", f'Start a new thread with the title "{title}" on the {board} board, saying "{text}"', check


def _reply(random: Random) -> Made:
    topic, text = random.choice(TOPICS), random.choice(_TEXTS)
    check = _is("state.threads.filter(t => t.replies.length).map(t => [t.title, t.replies])", [[topic, [text]]])
    check += " && " + _is("state.threads.filter(t => t.liked).map(t => t.title)", [topic])
    return "forum", f'Like the thread "{topic}", then open it and reply "{text}"', check


def _contact(random: Random) -> Made:
    name, topic, text = random.choice(_NAMES), random.choice(("Billing", "Delivery", "Returns")), random.choice(_TEXTS)
    email = f"{name.split()[0].lower()}@example.org"
    sent = {"name": name, "email": email, "topic": topic, "message": text, "copy": "on"}
    instruction = f'Send the message "{text}" about {topic} from {name}, email {email}, and keep a copy.'
    return "contact", instruction, _is("state.sent", sent)


def _tidy(random: Random) -> Made:
    gone = random.sample(NOTES, random.randint(4, 6))
    check = _is("state.notes.map(note => note.title).sort()", sorted(set(NOTES) - set(gone)))
    return "notepad", f"Delete the notes {_listed(gone)}.", check


def _order(random: Random) -> Made:
    wanted = {name: random.randint(3, 6) for name in random.sample(GOODS, 3)}
    check = _is("Object.entries(state.order).sort()", sorted(map(list, wanted.items())))
    return "pantry", f"Order {_listed([f'{count} {name}' for name, count in wanted.items()])}.", check


def _pack(random: Random) -> Made:
    things = random.sample(LUGGAGE, random.randint(8, 12))
    return "packing", f"Pack {_listed(things)}, then press Done.", _is("state.packed", sorted(things))


def _book(random: Random) -> Made:
    name, guests = random.choice(_NAMES), random.randint(4, 6)
    night = date(2027, 6, 15) + random.choice((-1, 1)) * timedelta(random.randint(50, 160))
    booking = {"name": name, "guests": guests, "night": str(night), "cheapest": True}
    spelled = f"{night.day} {MONTHS[night.month - 1]} {night.year}"
    return (
        "rooms",
        f"Book the cheapest room for {guests} guests on {spelled}, in the name of {name}.",
        _is("state.booking", booking),
    )


TIERS: dict[str, dict[str, Callable[[Random], Made]]] = {
    "easy": {"look-up": _look_up, "write-note": _write_note, "breathe": _breathe, "like": _like, "sign-in": _sign_in},
    "medium": {"start-thread": _start_thread, "reply": _reply, "contact": _contact, "tidy": _tidy},
    "hard": {"order": _order, "pack": _pack, "book": _book},
}
"""Of 1 to 3 actions, 4 to 8, and over 8."""
TASKS = {name: make for tier in TIERS.values() for name, make in tier.items()}
DOING = {
    "look-up": "finding an article",
    "write-note": "saving a note",
    "breathe": "starting the breathing exercise",
    "like": "liking a thread",
    "sign-in": "signing in",
    "start-thread": "starting a thread",
    "reply": "replying in the forum",
    "contact": "filling in a contact form",
    "tidy": "tidying the notepad",
    "order": "ordering groceries",
    "pack": "ticking off a packing list",
    "book": "booking a room",
}


def tier_of(name: str) -> str:
    return next(tier for tier, tasks in TIERS.items() if name in tasks)


def tasks_at(url: str) -> list[str]:
    """The tasks that start on this page."""
    return [name for name in TASKS if site_task(name, 0).url.partition("?")[0] == re.split("[?#]", url)[0]]


def task_like(url: str, instruction: str) -> str:
    """The task that an instruction on this page is an instance of, or ""."""
    words = Instruction(instruction).words
    shares = {name: overlap(words, Instruction(site_task(name, 0).instruction).words) for name in tasks_at(url)}
    return max(shares, key=shares.__getitem__) if any(shares.values()) else ""


def site_task(name: str, number: int) -> Task:
    if name not in TASKS:
        raise InputError(f"The offline site has no task {name!r}. It has: {', '.join(TASKS)}.")
    path, instruction, check = TASKS[name](Random(f"{name} {number}"))
    return Task(f"{HOME}{path}?episode={number}", instruction, check)
