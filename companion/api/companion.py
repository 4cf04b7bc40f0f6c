"""`Companion`, the one public class. It holds no logic."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from os import PathLike, fspath
from pathlib import Path
from types import TracebackType
from typing import Self

from companion.agent.actions import Action
from companion.agent.reply import Reply, stored_reply
from companion.agent.turn import OnAction, OnText
from companion.api.connections import ConnectionCalls
from companion.api.life import LifeCalls
from companion.api.memory import AnyPath, MemoryCalls
from companion.api.sources import SourceCalls
from companion.app import App
from companion.browser.approval import Approver
from companion.browser.attempts import Attempt, Attempts, StepRecord
from companion.browser.browsers import Options
from companion.browser.chromium import VIEWPORT
from companion.browser.session import Browser
from companion.browser.skills.as_tests import as_tests
from companion.browser.skills.library import Skill
from companion.clock import Clock, SystemClock
from companion.events import Listener, MemoryChanged, OnProgress, unwatched
from companion.home.birth import Birth
from companion.home.export import export
from companion.home.safekeeping import save_copy
from companion.identity.record import Identity, load_identity
from companion.journal.check import Audit, audit
from companion.life.character.character import Character
from companion.memory.episodes import Memory
from companion.memory.stream import CATCH_UP_ALONE, CATCH_UP_WITH_HELP
from companion.model.protocol import Backend
from companion.paths import home_folder, write_atomically
from companion.tools.lists.items import ListItem
from companion.tools.reminders.as_calendar import write_calendar
from companion.tools.reminders.book import SNOOZE, Reminder
from companion.tools.web.watches import Watch


class Companion(MemoryCalls, SourceCalls, LifeCalls, ConnectionCalls):
    """Use `Companion.open`. Every method may be called from any thread."""

    def __init__(self, app: App) -> None:
        self.home, self._app = app.store.path.parent, app

    @classmethod
    def open(
        cls,
        home: AnyPath | None = None,
        *,
        model: AnyPath | Backend | None = None,
        clock: Clock | None = None,
        creed: AnyPath | None = None,
        card: AnyPath | None = None,
        name: str | None = None,
        user: str | None = None,
        seed: int | None = None,
    ) -> Self:
        """Open the companion in `home`, creating it if new. Models are loaded on first need.

        `creed`, `card`, its `name` and the `user`'s name apply only to a new one. `model` is remembered by a new
        one, and otherwise holds until it is closed. With a `seed`, the same prompt gets the same reply.
        """
        clock = clock or SystemClock()
        named, backend = (model, None) if isinstance(model, str | PathLike) else (None, model)
        store, settings = Birth(home_folder(home), named, creed, card, name, user).open(clock)
        try:
            return cls(App(store, settings, clock, backend, seed))
        except BaseException:
            store.close()
            raise

    def close(self) -> None:
        self._app.conversation.drafts.offer("")
        self._app.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    @property
    def identity(self) -> Identity:
        return load_identity(self._app.store)

    @property
    def character(self) -> Character:
        return self._app.character

    @property
    def writable(self) -> bool:
        """False while another window or terminal has this companion open."""
        return self._app.store.writable

    def subscribe(self, listener: Listener) -> None:
        self._app.events.subscribe(listener)

    # Talking

    def say(
        self,
        text: str,
        on_text: OnText | None = None,
        stop: threading.Event | None = None,
        on_action: OnAction | None = None,
        *,
        files: Iterable[AnyPath] = (),
    ) -> Reply:
        """The message is stored before the reply starts. Setting `stop` ends the reply early.

        Receipts go to `on_action` or, with none, to `on_text`.
        """
        paths = [fspath(files)] if isinstance(files, str | PathLike) else [fspath(one) for one in files]
        with self._turn():
            return self._app.conversation.say(text, paths, on_text, stop, on_action)

    def retry(
        self, on_text: OnText | None = None, stop: threading.Event | None = None, on_action: OnAction | None = None
    ) -> Reply:
        with self._turn():
            return self._app.conversation.retry(on_text, stop, on_action)

    def greet(self, on_text: OnText | None = None, stop: threading.Event | None = None) -> Reply:
        """Have it introduce itself."""
        with self._turn():
            return self._app.conversation.greet(on_text, stop)

    def reply(self, reply_id: int) -> Reply:
        return stored_reply(reply_id, self._app.memory.episodes, self._app.tools.actions)

    def undo(self, action_id: int) -> Action:
        with self._turn():
            return self._app.conversation.undo(action_id)

    def new_conversation(self) -> None:
        """The model starts with nothing in view. The history and its memory stay."""
        with self._turn():
            self._app.conversation.begin_anew()

    def better_model(self) -> str | None:
        """Once only, the name of a stronger model that this computer can run."""
        return self._app.models.better()

    def draft(self, text: str) -> None:
        """Tell it what is being typed, so that the reply starts sooner. Returns at once; nothing is stored."""
        if text:
            self._app.life.user_goes_first()
        self._app.conversation.drafts.offer(text)

    def wake(self) -> None:
        """Fetch, load and check the models now, rather than on first need."""
        self._app.store.require_writer()
        self._app.conversation.wake()

    @property
    def off_the_record(self) -> bool:
        """While true, nothing said is written anywhere. Setting it back drops those turns from the context too."""
        return self._app.conversation.off_the_record

    @off_the_record.setter
    def off_the_record(self, off: bool) -> None:
        self._app.conversation.set_off_the_record(off)

    def history(self, limit: int = 50, before: int | None = None, *, after: int | None = None) -> list[Memory]:
        return self._app.memory.episodes.history(limit, before, after)

    def inbox(self) -> list[Memory]:
        """The messages that it began, oldest first."""
        return self._app.memory.inbox()

    def rate(self, reply_id: int, good: bool, comment: str = "") -> None:
        """Thumbs up or down. A comment becomes a standing lesson."""
        self._app.memory.rate(reply_id, good, comment)
        for goal in self._app.life.goals.behind(reply_id):
            if goal.ended:
                self._app.life.runner.rate(goal, good)
        self._app.events.emit(MemoryChanged())

    # Reminders and lists

    def reminders(self) -> list[Reminder]:
        """Those that are pending, the soonest first."""
        return self._app.reminders.pending()

    def add_reminder(self, text: str, due: datetime, every: str = "") -> Reminder:
        """`every` is `day`, `weekday`, `week`, `month` or `year`."""
        return self._app.reminder_editor.add(text, due, every)

    def edit_reminder(self, reminder_id: int, *, text: str | None = None, due: datetime | None = None) -> Reminder:
        return self._app.reminder_editor.edit(reminder_id, text, due)

    def snooze(self, reminder_id: int, by: timedelta = SNOOZE) -> Reminder:
        return self._app.reminder_editor.snooze(reminder_id, by)

    def cancel_reminder(self, reminder_id: int) -> None:
        self._app.reminder_editor.cancel(reminder_id)

    def export_reminders(self, path: AnyPath) -> None:
        """As an iCalendar file."""
        write_calendar(self._app.reminders, Path(path))

    def lists(self) -> dict[str, list[str]]:
        return self._app.items.by_list()

    def list_items(self) -> list[ListItem]:
        return self._app.items.open()

    def add_item(self, list_name: str, text: str) -> None:
        self._app.items.add(list_name, [text])

    def edit_item(self, item_id: int, text: str) -> None:
        self._app.items.edit(item_id, text)

    def remove_item(self, item_id: int) -> None:
        self._app.items.remove(item_id)

    # Browser

    def browser(
        self,
        site: AnyPath | None = None,
        *,
        allow: Iterable[str] = (),
        approve: Approver | None = None,
        headed: bool = False,
        trust: Iterable[str] = (),
        strict: bool = False,
        viewport: tuple[int, int] = VIEWPORT,
        login: AnyPath | None = None,
        downloads: AnyPath | None = None,
    ) -> Browser:
        """A fresh browser that serves the folder `site`, and reaches the user's allowed sites, `allow` and `trust`.

        `approve` is asked before each action that could send something to a live site that is not in `trust`. With
        none, the answer is no. A `strict` step names its control in full. `login` is a file from `save_login`.
        """
        self._app.life.user_goes_first()
        site, login, downloads = (None if path is None else Path(path) for path in (site, login, downloads))
        allow, trust = ([sites] if isinstance(sites, str) else list(sites) for sites in (allow, trust))
        return self._app.browsers.open(Options(site, allow, trust, approve, headed, strict, viewport, login, downloads))

    def logins(self) -> list[str]:
        """The sites that its browsers start signed in to."""
        return list(self._app.browsers.logins.files())

    def drop_login(self, site: str) -> None:
        self._app.browsers.logins.drop(site)

    def allowed_sites(self) -> list[str]:
        return self._app.browsers.allowed()

    def allow_site(self, site: str, allowed: bool = True) -> None:
        self._app.browsers.allow(site, allowed)

    def watches(self) -> list[Watch]:
        return self._app.watches.all()

    def unwatch(self, url: str) -> None:
        self._app.watches.remove(url)

    def attempts(self, limit: int = 50) -> list[Attempt]:
        """Its latest tasks in the browser, newest first."""
        return Attempts(self._app.store).latest(limit)

    def steps(self, attempt_id: int) -> list[StepRecord]:
        return Attempts(self._app.store).steps_taken(attempt_id)

    def skills(self) -> list[Skill]:
        return self._app.browsers.library.all()

    def export_skills(self, path: AnyPath, ids: Iterable[int] = (), *, playwright: bool = False) -> None:
        """With no ids, all of them."""
        library, numbers = self._app.browsers.library, list(ids)
        tests = playwright and as_tests(library.chosen(numbers), Attempts(self._app.store))
        write_atomically(Path(path), tests or library.export(numbers))

    def import_skills(self, path: AnyPath) -> list[int]:
        """Returns the ids of those that were new."""
        return self._app.browsers.library.import_from(Path(path), self._app.clock.now())

    def delete_skill(self, skill_id: int) -> None:
        self._app.browsers.library.delete(skill_id)

    # The home

    def check_journal(self) -> Audit:
        return audit(self._app.journal, self._app.memory.episodes)

    def backup(self, path: AnyPath, on_progress: OnProgress = unwatched, *, passphrase: str | None = None) -> None:
        save_copy(self._app.store, Path(path), on_progress, passphrase)

    def export(self, folder: AnyPath, on_progress: OnProgress = unwatched) -> None:
        export(self._app.memory.episodes, Path(folder), on_progress)

    def tick(self) -> None:
        """Run whatever is due now."""
        self._app.store.require_writer()
        self._app.scheduler.tick()

    def start(self, *, with_model: bool = True) -> None:
        """Keep ticking in the background until closed. With no model, that is reminders, the journal and backups."""
        self._app.store.require_writer()
        self._app.memory.catch_up_limit = CATCH_UP_WITH_HELP if with_model else CATCH_UP_ALONE
        self._app.studying.in_background = True
        self._app.scheduler.start(with_model)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self._app.store.require_writer()
        self._app.life.user_goes_first()
        try:
            yield
        finally:
            self._app.update_journal()
