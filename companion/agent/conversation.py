"""One turn of conversation: store the message, recall, reply, store the reply, get ready for the next."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from companion.agent.care import POINTER, speaks_of_self_harm
from companion.agent.context import ChatContext, Turn
from companion.agent.infer import infer, inference_prompts
from companion.agent.lists import is_list
from companion.agent.manner import Manner, choose_manner, greeting_manner
from companion.agent.notes import ASKS_NAME, NEAR_TURNS, Notes, NoteTaker, time_line
from companion.agent.ruts import unaddressed
from companion.agent.speech import Speech
from companion.clock import Clock
from companion.config import ChatSettings
from companion.documents import clean
from companion.errors import InputError, ModelError
from companion.events import Activity, Events
from companion.identity.probing import Persona
from companion.identity.record import load_identity
from companion.memory.episodes import Memory
from companion.memory.erase import Mention
from companion.memory.stream import MemoryStream
from companion.memory.support import Grounds
from companion.memory.text import shorten
from companion.model.prompting import render
from companion.model.protocol import Ending, LanguageModel, Message, Prompt, Sampling, Written

OnText = Callable[[str], object]
_LONGEST_MESSAGE = 0.45  # of the model's window
_LONGEST_QUESTION = 300
_NOT_SET = "No reminder is set or changed by this. To set one, say “Remind me at 5pm to …”."
_DOUBT = "“{}” is in none of the memories behind this reply, so it may be made up."
_NEAREST = "The nearest that it remembers: “{}”"
_PROMISE = re.compile(
    r"\bI(?:['’]ll| will|['’]ve| have) (?:\w+ ){0,3}(?:remind you|set (?:a|an|the|your) (?:reminder|alarm))"
    r"|\breminder (?:is |has been )?set\b|^(?:moved to|snoozed until|cancelled:)",  # it copies code's confirmations
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reply:
    text: str
    recalled: tuple[Memory, ...]
    """The memories that this reply drew on."""
    ending: Ending
    notices: tuple[str, ...]
    """What code has to tell the user about this turn, such as that a message was cut."""
    id: int | None
    """Its id as a memory. None if it was off the record, or stopped before its first word."""


@dataclass(frozen=True)
class Report:
    """What code has done about a request, in Markdown. It stands in place of the model's reply."""

    text: str
    sources: tuple[Memory, ...] = ()


Errand = Callable[[str, Memory | None], Callable[[], Report] | None]
"""Given a text that asks for it and the stored message, which is None off the record, returns the work."""


@dataclass(frozen=True)
class _Ask:
    turn: Turn
    manner: Manner
    recalled: tuple[Memory, ...] = ()
    notices: tuple[str, ...] = ()
    closing: str = ""
    """Fixed words to add after the model's."""
    leads: Mapping[Memory, str] = field(default_factory=dict)
    grounds: Grounds | None = None


class Conversation:
    def __init__(
        self,
        model: LanguageModel,
        memory: MemoryStream,
        settings: ChatSettings,
        clock: Clock,
        events: Events,
        errands: Sequence[Errand],
        remembers: bool = True,
    ) -> None:
        self._errands, self._remembers = errands, remembers
        self._model, self._memory, self._settings, self._clock, self._events = model, memory, settings, clock, events
        self.context = ChatContext(memory.store, model)
        self._note_taker = NoteTaker(memory.episodes, memory.recall, memory.beliefs)
        self.lock = threading.RLock()
        """Held for a whole turn, and by whatever must not overlap one."""
        self.off_the_record = False
        self._unrecorded = ""
        self._drafted: tuple[object, Notes] | None = None

    def say(self, text: str, before: Callable[[], None], on_text: OnText | None, stop: threading.Event | None) -> Reply:
        """`before` gets the models ready. It runs once the message is safe."""
        if not (text := clean(text)):
            raise InputError("The message is empty.")
        with self.lock:
            self._unrecorded = text if self.off_the_record else ""
            message = None if self.off_the_record else self._memory.hear(text)
            return self._answer(text, message, before, on_text, stop)

    def retry(self, before: Callable[[], None], on_text: OnText | None, stop: threading.Event | None) -> Reply:
        """Answer the last message again. An earlier reply to it is kept as an attempt, and never recalled."""
        with self.lock:
            message = None if self.off_the_record else self._memory.last_heard()
            if not (text := message.text if message else self._unrecorded):
                raise InputError("There is no message to answer again.")
            last = self.context.turns[-2:]
            if last and (last[0].episode_id == message.id if message else not last[0].row and text in last[0].text):
                self.context.remove(last)
            return self._answer(text, message, before, on_text, stop)

    def greet(self, on_text: OnText | None, stop: threading.Event | None) -> Reply:
        with self.lock, self._attending():
            name = self._settings.user_name
            manner = greeting_manner(self._reply_tokens(), self._settings.temperature, name)
            ask = _Ask(Turn("user", render("greeting", user_name=name)), manner)
            return self._reply(ask, None, on_text, stop)

    def wake(self) -> None:
        """Load the context, and prove that the model can write."""
        with self.lock:
            self._start()
            messages = self.context.messages(Turn("user", ""))
        if self._model.count(messages) < self._model.window():
            self._model.write(Prompt("next_turn", messages, background=True), Sampling(max_tokens=1))
        for prompt in inference_prompts() if self._remembers else ():
            self._model.read_ahead(prompt, logged=False)

    def read_draft(self, text: str) -> None:
        """Do now what Enter would have to do. Nothing here is stored or logged."""
        if not (text := clean(text)) or not self.lock.acquire(blocking=False):
            return
        try:
            with self._model.foreground():
                self._start()
                ask = self._compose(text, None)
                if self.context.fits(ask.turn, self._reply_tokens()):
                    prompt = Prompt("next_turn", self.context.messages(ask.turn), ask.manner.opening, background=True)
                    self._model.read_ahead(prompt, logged=False)
        finally:
            self.lock.release()

    def set_off_the_record(self, off: bool) -> None:
        with self.lock:
            was_off, self.off_the_record = self.off_the_record, off
            if was_off and not off:
                self._unrecorded, self._drafted = "", None
                self.context.remove([turn for turn in self.context.turns if not turn.row])

    def withdraw(self, episodes: set[int], mention: Mention | None = None) -> None:
        """Take every exchange that shows one of these episodes out of the context, at once."""
        turns = self.context.turns
        gone: list[Turn] = []
        for pair in zip(turns[::2], turns[1::2], strict=True):
            if any(
                episodes & {turn.episode_id, *turn.noted} or (mention and mention.found_in(turn.text)) for turn in pair
            ):
                gone += pair
        self.context.remove(gone)
        self.context.switch(self.system_prompt())
        self._drafted = None
        if mention and mention.found_in(self._unrecorded):
            self._unrecorded = ""

    def system_prompt(self, *, lessons: bool = True) -> str:
        identity = load_identity(self._memory.store)
        instructions = [belief.quote for belief in self._memory.beliefs.instructions()] if lessons else []
        return Persona(identity.current, identity.creed, self._settings.user_name, tuple(instructions)).system

    def _start(self) -> None:
        if not self.context.turns and (system := self.system_prompt()) != self.context.system:
            self.context.switch(system)
        self.context.switch_if_ready()
        if self.is_outdated():  # no rebuild was ready, and it must not answer as it was
            self.context.switch(self.system_prompt())

    def is_outdated(self) -> bool:
        """Whether the context has an earlier self. New lessons can wait, since a turn carries them meanwhile."""
        return bool(self.context.system) and not self.context.system.startswith(self.system_prompt(lessons=False))

    @contextmanager
    def _attending(self) -> Iterator[None]:
        try:
            with self._model.foreground():
                self._start()
                yield
        finally:
            self._events.emit(Activity("idle" if self._model.loaded else "asleep"))

    def _answer(
        self,
        text: str,
        message: Memory | None,
        before: Callable[[], None],
        on_text: OnText | None,
        stop: threading.Event | None,
    ) -> Reply:
        closing = POINTER if speaks_of_self_harm(text) else ""
        if not closing and (work := next(filter(None, (errand(text, message) for errand in self._errands)), None)):
            return self._report(work(), text, message, on_text)
        try:
            before()
            with self._attending():
                ask = replace(self._fitting_ask(text, message), closing=closing)
                if ask.leads and not closing:
                    return self._after_a_second_look(ask, text, message, on_text, stop)
                return self._reply(ask, message, on_text, stop)
        except ModelError as error:  # the pointer is given even if the model fails
            raise ModelError(f"{error}\n\n{closing}".strip()) from None

    def _report(self, report: Report, text: str, message: Memory | None, on_text: OnText | None) -> Reply:
        self._start()
        turn = None if is_list(report.text) else Turn("user", text, message.id if message else None)
        if stored := self._keep(turn, Written(report.text, "complete"), message, report.sources):
            self._memory.store.update("episodes", stored, origin="errand")
        if on_text:
            on_text(report.text)
        return Reply(report.text, report.sources, "complete", (), stored)

    def _after_a_second_look(
        self, ask: _Ask, text: str, message: Memory | None, on_text: OnText | None, stop: threading.Event | None
    ) -> Reply:
        found = infer(self._model, " ".join(text[-_LONGEST_QUESTION:].split()), ask.leads)
        if not (found and found.text):
            nearest = (_NEAREST.format(shorten(found.source.text, 200)),) if found else ()
            return self._reply(replace(ask, notices=ask.notices + nearest), message, on_text, stop)
        if on_text:
            on_text(found.text)
        stored = self._keep(ask.turn, Written(found.text, "complete"), message, [found.source])
        return Reply(found.text, (found.source,), "complete", ask.notices, stored)

    def _fitting_ask(self, text: str, message: Memory | None) -> _Ask:
        self._events.emit(Activity("recalling"))
        ask = self._compose(text, message)
        while self.context.must_trim(ask.turn, self._reply_tokens()):
            self.context.trim_now(self.system_prompt())
            ask = self._compose(text, message)  # what was in view may now need a note
        return ask

    def _compose(self, text: str, message: Memory | None) -> _Ask:
        now, in_view, near = self._clock.now(), self.context.in_view(), self.context.in_view(NEAR_TURNS)
        own = [message.id] if message else []
        key = (text, in_view, now.date(), self._memory.version(without=own))
        if not self._drafted or self._drafted[0] != key:
            self._memory.catch_up(skip=own)
            self._drafted = (
                key,
                self._note_taker.notes_for(text, in_view, near, own, now.date()) if self._remembers else Notes(),
            )
        notes = self._drafted[1]
        if notes.known is False and self._may_be_in_view(text):
            notes = replace(notes, known=None)
        lessons = [
            belief
            for belief in self._memory.beliefs.instructions()
            if belief.quote not in self.context.system and belief.memory_id not in {*in_view, *own}
        ]
        stamp = time_line(text, now, self.context.last_stamp())
        shown, notices = self._cut(text)
        asked = [one for one in self._memory.unanswered(own, now) if one.id not in in_view]
        lines = [stamp, *(f"From now on: {belief.quote}" for belief in lessons), *notes.lines]
        lines += [*(f'You had just asked me: "{shorten(one.text, 160)}"' for one in asked), shown]
        noted = (*(memory.id for memory in (*notes.recalled, *asked)), *(belief.memory_id for belief in lessons))
        turn = Turn(
            "user", "\n".join(filter(None, lines)), message.id if message else None, noted, now if stamp else None
        )
        manner = self._manner(text, notes.known)
        told = (one.text for one in self.context.messages(turn) if one.role != "assistant")
        grounds = Grounds.of(text, (memory.text for memory in notes.recalled), told) if notes.known else None
        return _Ask(turn, manner, notes.recalled, notices, leads=notes.leads, grounds=grounds)

    def _may_be_in_view(self, question: str) -> bool:
        """Recall searches neither the system prompt nor turns off the record."""
        named = bool(self._settings.user_name and ASKS_NAME.search(question))
        return named or any(not turn.row for turn in self.context.turns)

    def _cut(self, text: str) -> tuple[str, tuple[str, ...]]:
        """A message too long for the window keeps its start and its end."""
        limit = int(_LONGEST_MESSAGE * self._model.window())
        keep, shown = min(len(text), 8 * limit), text
        while 4 * keep > limit:  # a character is at most four tokens
            if keep < len(text):
                shown = f"{text[: keep * 2 // 3]}\n[… the middle is left out …]\n{text[-(keep // 3) :]}"
            if (tokens := self._model.count([Message("user", shown)])) <= limit:
                break
            keep = min(keep * limit // tokens, keep * 19 // 20)
        if shown == text:
            return text, ()
        stored = "" if self.off_the_record else " All of it is stored and can be recalled."
        read = f"{keep:,} of its {len(text):,} characters were read, from the start and the end"
        return shown, (f"That was too long to read at once: {read}.{stored}",)

    def _manner(self, text: str, known: bool | None) -> Manner:
        instructions, settings = self._memory.beliefs.instructions(), self._settings
        replies = [turn.text for turn in self.context.turns if turn.role == "assistant"]
        return choose_manner(
            text, known, instructions, self._reply_tokens(), settings.temperature, replies, settings.user_name
        )

    def _reply_tokens(self) -> int:
        return min(self._settings.reply_tokens, self._model.window() // 4)

    def _reply(self, ask: _Ask, message: Memory | None, on_text: OnText | None, stop: threading.Event | None) -> Reply:
        written = self._write(ask, on_text, stop)
        if not (text := clean(written.text)) and written.ending != "stopped":
            raise ModelError("The model ended its turn without saying anything. Try again.")
        doubts = tuple(_DOUBT.format(name[0]) for name in ask.grounds.lacking(text)[:1]) if ask.grounds else ()
        if ask.closing:
            text = f"{text}\n\n{ask.closing}".strip()
            if on_text:
                on_text(f"\n\n{ask.closing}")
        stored = (
            self._keep(ask.turn, replace(written, text=text) if ask.closing else written, message, ask.recalled)
            if text
            else None
        )
        promised = (_NOT_SET,) if _PROMISE.search(text) else ()
        return Reply(text, ask.recalled, written.ending, ask.notices + doubts + promised, stored)

    def _keep(
        self, turn: Turn | None, written: Written, message: Memory | None, recalled: Sequence[Memory]
    ) -> int | None:
        """With no `turn`, the exchange stays out of the model's view."""
        with self._memory.store.transaction():
            stored = (
                None if self.off_the_record else self._memory.speak(written.text, message, recalled, written.ending).id
            )
            if turn:
                reply = Turn("assistant", unaddressed(written.text, self._settings.user_name), stored)
                self.context.append([turn, reply], on_record=bool(stored))
        return stored

    def _write(self, ask: _Ask, on_text: OnText | None, stop: threading.Event | None) -> Written:
        self._events.emit(Activity("thinking"))
        speaking = False

        def relay(piece: str) -> None:
            nonlocal speaking
            if not speaking:
                self._events.emit(Activity("speaking"))
            speaking = True
            if on_text:
                on_text(piece)

        grounds = None if ask.manner.terse_answer_to else ask.grounds  # too short to break off, so it gets a notice
        speech = Speech(ask.manner, grounds, relay, lambda: bool(stop and stop.is_set()))
        return speech.write(self._model, Prompt("chat", self.context.messages(ask.turn)))

    def settle(self) -> None:
        """Between turns: read the start of the next prompt, and rebuild the context if it is due."""
        with self.lock:
            if self._model.loaded:
                self.context.prepare(self.system_prompt())
                if self.context.fits(blank := Turn("user", ""), room=1):
                    self._model.read_ahead(
                        Prompt("next_turn", self.context.messages(blank), background=True), logged=False
                    )
