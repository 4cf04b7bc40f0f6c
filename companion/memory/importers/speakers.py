"""Which of the people in a chat is the user. The export or the user says so; it is never guessed."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from companion.errors import InputError
from companion.memory.importers.records import Person, Thread, plain_name

_MOST_LISTED = 20


@dataclass(frozen=True)
class Choice:
    people: frozenset[Person] | None = None
    """Who the user said that they are. None if they have not said."""
    over_owner: bool = False

    def is_user(self, person: Person, thread: Thread) -> bool | None:
        """None if neither the export nor the user has said."""
        if thread.owner and not self.over_owner:
            return person.account == thread.owner
        return None if self.people is None else person in self.people


@dataclass
class Speakers:
    """How many entries each person has, in the exports that name their owner and in those that do not."""

    settled: Counter[Person] = field(default_factory=Counter)
    in_question: Counter[Person] = field(default_factory=Counter)

    def count(self, thread: Thread) -> None:
        counts = self.settled if thread.owner else self.in_question
        counts.update(entry.person for entry in thread.entries if entry.person)

    def to_ask(self) -> list[str]:
        return list(_by_label(self.in_question))

    def choose(self, me: str, source: str) -> Choice:
        """`me` answers for the exports that name no owner. If all name one, it overrules them."""
        over_owner = not self.in_question
        if not (name := plain_name(me)):
            return Choice(frozenset(), over_owner)
        people = _by_label(self.in_question or self.settled)
        if not people:
            raise InputError(f"{source}: has no WhatsApp or Telegram speakers, so {name!r} cannot be one of them.")
        matches = [name] if name in people else [label for label in people if _folded(label) == _folded(name)]
        if len(matches) != 1:
            raise InputError(f"{source}: {name!r} does not name one speaker. The speakers are {listing(list(people))}.")
        return Choice(frozenset(people[matches[0]]), over_owner)


def listing(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())


def _by_label(counts: Counter[Person]) -> dict[str, list[Person]]:
    """The most talkative first. Accounts that share a name are told apart by their numbers."""
    accounts = Counter(person.name for person in counts if person.account)
    people: dict[str, list[Person]] = {}
    for person in counts:
        shared = person.account and accounts[person.name] > 1
        people.setdefault(f"{person.name} ({person.account})" if shared else person.name, []).append(person)
    return dict(sorted(people.items(), key=lambda item: -sum(counts[person] for person in item[1])))
