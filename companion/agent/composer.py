"""Building the user's turn as the model sees it: the time, new lessons, notes and results, then the message."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from companion.agent.answering import Answering, brief_prompt
from companion.agent.bearing import Bearing
from companion.agent.consulting import Consulted, Consulting, Remembered
from companion.agent.context import ChatContext, Turn
from companion.agent.files import InHand, consult_files
from companion.agent.notes import NEAR_TURNS, Notes, NoteTaker
from companion.agent.runner import Outcome
from companion.agent.shortlist import Signals
from companion.agent.tool import Request
from companion.agent.wants import Wants
from companion.journal.markdown import unescape
from companion.memory.beliefs import Belief
from companion.memory.dates import spoken_with_weekday
from companion.memory.episodes import Memory
from companion.memory.portrait import about_those_named, candidates, dated
from companion.memory.stream import MemoryStream
from companion.memory.text import sentences, shorten
from companion.model.judging import Trace
from companion.model.models import Models
from companion.model.prompting import prompt_file
from companion.model.protocol import Message, Prompt

_LONGEST_MESSAGE = 0.45  # of the model's window
_STAMP_EVERY = timedelta(hours=3)
_SURE_AT = 0.5
_LONGEST_RECEIPT = 240


@dataclass(frozen=True)
class Composed:
    turn: Turn
    notes: Notes
    notices: tuple[str, ...] = ()
    facts: Sequence[Belief] = ()
    """Those put beside the message because they may bear on it."""
    prompt: Prompt | None = None
    """To write the reply with, in place of the conversation."""
    consulted: Consulted = field(default_factory=Consulted)


class Composer:
    def __init__(self, models: Models, memory: MemoryStream, context: ChatContext, consulting: Consulting) -> None:
        self._models, self._memory, self._context, self._consulting = models, memory, context, consulting
        self._note_taker, self._answering = NoteTaker(models, memory), Answering(models, context)
        self._wants, self._bearing = Wants(models), Bearing(memory)
        self._drafted: tuple[object, Notes] | None = None

    def forget_draft(self) -> None:
        self._drafted = None

    def compose(
        self,
        text: str,
        message: Memory | None,
        signals: Signals,
        now: datetime,
        outcomes: Sequence[Outcome] = (),
        trace: Trace | None = None,
        files: InHand | None = None,
    ) -> Composed:
        """With no `trace` it is a draft, for which the model is not asked anything."""
        own = [message.id] if message else []
        filed = consult_files(self._models, files, text, trace) if files and trace and not outcomes else None
        recalls = not outcomes and not filed and "memory" not in self._models.off
        named = about_those_named(self._memory.beliefs, signals.text) if recalls else []
        want = self._wants.of(signals.text, signals, named, trace) if recalls else "Other"
        notes = self._notes(text, own, want == "Life", signals.wants_few_words, now) if recalls else Notes()
        opening = self.opening(now, own)
        shown, notices = self._cut(text, stored=bool(message))
        put_off = (one.result.subject for one in outcomes if one.action.asked_in != one.action.message_id)
        if subject := next(filter(None, put_off), ""):
            shown = prompt_file("turn")["put_off"].format(subject)
        if trace and (notes.known is not None or notes.leads):
            notes = self._look(notes, opening.text, shown, own, now, trace)
        consulted = filed or Consulted()
        if trace and not outcomes and not filed:
            memory: Remembered = "" if want != "Life" else "has it" if notes.known else "lacks it"
            consulted = self._consulting.consult(text, memory, self._cited(), trace)
            notes = Notes() if consulted.passages or consulted.lacks or consulted.is_unsourced else notes
        notices += consulted.troubles
        after = notes.reckoning if notes.known else ()
        facts = self._bearing.on(signals.text, named) if want == "Advice" and notes.known is None else []
        if facts:
            after = (prompt_file("turn")["bear"].format(" ".join(map(dated, facts))),)
        lines = [opening.text, *notes.lines, *_results(outcomes), shown, *after, *_asides(signals, notes, outcomes)]
        sources = [*notes.recalled, *(one for outcome in outcomes for one in outcome.result.sources)]
        noted = [*opening.noted, *(one.id for one in sources), *(one.memory_id for one in facts)]
        noted += [number for outcome in outcomes for number in outcome.result.made_from]
        turn = Turn(
            "user", "\n".join(filter(None, lines)), message.id if message else None, tuple(noted), opening.stamp
        )
        prompt = consulted.prompt or self._prompt_apart(notes, shown, signals)
        return Composed(turn, notes, notices, facts, prompt, consulted)

    def own_answer(self, request: Request, signals: Signals, trace: Trace) -> Memory | None:
        """The message of the user's that answers their question about their own life, if it is one."""
        named = about_those_named(self._memory.beliefs, signals.text)
        if "memory" in self._models.off or self._wants.of(signals.text, signals, named, trace) != "Life":
            return None
        own = [request.message.id] if request.message else []
        notes = self._notes(signals.text, own, about_me=True, alone=True, now=request.at)
        notes = self._look(notes, "", signals.text, own, request.at, trace)
        return next((one for one in notes.recalled if one.voice == "user"), None)

    def _look(self, notes: Notes, opening: str, text: str, own: Sequence[int], now: datetime, trace: Trace) -> Notes:
        seen = [*own, *(lead.memory.id for lead in notes.leads)]
        search = partial(self._note_taker.more_leads, skip=seen, today=now.date())
        return self._answering.look(notes, opening, text, search, trace)

    def _prompt_apart(self, notes: Notes, text: str, signals: Signals) -> Prompt | None:
        """A bare question is answered outside the conversation, where an earlier "I don't know" would be echoed."""
        if signals.wants_few_words and notes.known and notes.lines:
            return brief_prompt([*notes.lines, *notes.reckoning], text)
        is_bare = len(sentences(text)) == 1 and not self._memory.beliefs.instructions()
        return notes.look if is_bare else None

    def _cited(self) -> str:
        """The title of what the last reply quoted."""
        noted = self._memory.episodes.among(one for turn in self._context.turns[-1:] for one in turn.noted)
        return next((memory.speaker for memory in noted if memory.source == "web"), "")

    def portrayed(self) -> list[Belief]:
        """Those of the portrait as the model now has it."""
        lines = set(self._context.portrait.splitlines())
        return [one for one in candidates(self._memory.beliefs) if f"- {dated(one)}" in lines] if lines else []

    def opening(self, now: datetime, own: Sequence[int] = ()) -> Turn:
        """The start of the next turn, which does not depend on the message and so can be read ahead."""
        wording, in_view = prompt_file("turn"), self._context.in_view()
        lessons = [
            belief
            for belief in self._memory.beliefs.instructions()
            if belief.quote not in self._context.system and belief.memory_id not in {*in_view, *own}
        ]
        lines = [wording["lesson"].format(belief.quote) for belief in lessons]
        noted = [belief.memory_id for belief in lessons]
        for reply in (one for one in self._memory.just_shown(own, now) if one.id not in in_view):
            asked = self._memory.episodes.sources(reply.id, "answers")
            lines += [wording["asked"].format(shorten(one.text, _LONGEST_RECEIPT)) for one in asked]
            lines.append(wording["shown"].format(shorten(unescape(reply.text), _LONGEST_RECEIPT)))
            noted += [one.id for one in (*asked, reply)]
        if stamp := self._needs_stamp(now):
            lines.insert(0, wording["time"].format(day=spoken_with_weekday(now.date()), now=now))
        return Turn("user", "\n".join(lines), None, tuple(noted), now if stamp else None)

    def _notes(self, text: str, own: list[int], about_me: bool, alone: bool, now: datetime) -> Notes:
        """`alone` if they may be read without the conversation."""
        in_view, near = self._context.in_view(), () if alone else self._context.in_view(NEAR_TURNS)
        key = (text, about_me, in_view, now.date(), self._memory.version(without=own))
        if not self._drafted or self._drafted[0] != key:
            self._memory.catch_up(skip=own)
            self._drafted = key, self._note_taker.notes_for(text, about_me, in_view, near, own, now.date())
        notes = self._drafted[1]
        notes = replace(notes, may_be_in_view=False) if alone else notes
        unsearched = any(not turn.row for turn in self._context.turns)  # recall cannot see what is off the record
        return replace(notes, known=None) if unsearched and notes.known is False else notes

    def _needs_stamp(self, now: datetime) -> bool:
        last = self._context.last_stamp()
        return not (last and last.date() == now.date() and abs(now - last) < _STAMP_EVERY)

    def _cut(self, text: str, stored: bool) -> tuple[str, tuple[str, ...]]:
        """A message too long for the window keeps its start and its end."""
        model = self._models.language
        limit = int(_LONGEST_MESSAGE * model.window())
        keep, shown = min(len(text), 8 * limit), text
        while 4 * keep > limit:  # a character is at most four tokens
            if keep < len(text):
                shown = f"{text[: keep * 2 // 3]}\n[… the middle is left out …]\n{text[-(keep // 3) :]}"
            if (tokens := model.count([Message("user", shown)])) <= limit:
                break
            keep = min(keep * limit // tokens, keep * 19 // 20)
        if shown == text:
            return text, ()
        read = f"{keep:,} of its {len(text):,} characters were read, from the start and the end"
        kept = " All of it is stored and can be recalled." if stored else ""
        return shown, (f"That was too long to read at once: {read}.{kept}",)


def _results(outcomes: Sequence[Outcome]) -> list[str]:
    found = [f"- {shorten(line, 320)}" for outcome in outcomes for line in outcome.result.material]
    return [prompt_file("turn")["material"].format("\n".join(found))] if found else []


def _asides(signals: Signals, notes: Notes, outcomes: Sequence[Outcome]) -> list[str]:
    wording = prompt_file("turn")
    receipts = [unescape(outcome.result.receipt) for outcome in outcomes if not outcome.result.material]
    lines = [wording["receipt"].format(shorten(" ".join(receipts), _LONGEST_RECEIPT))] if receipts else []
    if notes.known is False:
        lines.append(wording["untold"])
    elif not outcomes and signals.chances["cannot"] >= _SURE_AT:
        lines.append(wording["cannot"])
    elif not outcomes and signals.assumes_a_task:
        lines.append(wording["undone"])
    return lines if signals.english else [*lines, wording["language"]]
