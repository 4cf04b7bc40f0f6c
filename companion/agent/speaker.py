"""The model's own words in a turn, and the upkeep of the context that they are written in."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import timedelta

from companion.agent.claims import AROUND_A_REQUEST, IN_TALK, Caution, ClaimCheck, Spoken
from companion.agent.composer import Composed, Composer
from companion.agent.consulting import Consulted, Consulting
from companion.agent.context import ChatContext, Turn, portrait_heading
from companion.agent.evidence import drawn_on
from companion.agent.files import InHand
from companion.agent.mentioning import finding_for
from companion.agent.runner import Outcome
from companion.agent.shortlist import Signals
from companion.agent.tool import Request
from companion.agent.translation import translated
from companion.clock import Clock
from companion.config import ChatSettings
from companion.identity.probing import Persona
from companion.identity.record import load_identity
from companion.journal.markdown import escape
from companion.memory.episodes import Memory
from companion.memory.mention import Mention
from companion.memory.portrait import dated, portrait
from companion.memory.stream import MemoryStream
from companion.memory.text import sentences
from companion.model.judging import Trace
from companion.model.models import Models
from companion.model.prompting import prompt_file
from companion.model.protocol import Prompt, Sampling
from companion.sources.excerpts import Passage

_AFRESH_AFTER = timedelta(hours=12)
_REPLIES_AVOIDED = 60
_FACT_TEMPERATURE = 0.2
_EASY_AT = 0.8
"""The chance that a message holds no worry, from which something that it has read may be brought up."""


@dataclass(frozen=True)
class Speech:
    composed: Composed
    spoken: Spoken
    drawn_on: tuple[Memory, ...]
    """Those behind the statements in view that it retold, or the passage that it cites."""
    remark: str = ""
    """What code adds to its words: where they came from."""

    @property
    def recalled(self) -> tuple[Memory, ...]:
        return *self.composed.notes.recalled, *self.drawn_on


class Speaker:
    def __init__(
        self, models: Models, memory: MemoryStream, consulting: Consulting, settings: ChatSettings, clock: Clock
    ) -> None:
        self._models, self._model, self._memory = models, models.language, memory
        self._settings, self._clock = settings, clock
        self.context = ChatContext(memory.store, models.language)
        self._composer, self._claims = Composer(models, memory, self.context, consulting), ClaimCheck(models)
        self._portrait = self.context.portrait

    def speak(
        self,
        request: Request,
        signals: Signals,
        outcomes: Sequence[Outcome],
        files: InHand,
        caution: Caution,
        on_text: Callable[[str], object],
        trace: Trace,
    ) -> Speech:
        def compose() -> Composed:
            return self._composer.compose(request.text, request.message, signals, request.at, outcomes, trace, files)

        composed = compose()
        while self.context.must_trim(composed.turn, self._reply_tokens()):
            self.context.trim_now(self.system_prompt())
            composed = compose()  # what was in view may now need a note
        trace(f"recalled: {', '.join(f'#{memory.id}' for memory in composed.notes.recalled) or 'nothing'}")
        trace(f"shown to the model: {composed.turn.text}")
        if (consulted := composed.consulted).lacks:
            on_text(words := self._fixed(consulted.lacks, request))
            return Speech(composed, Spoken(words, "complete"), ())
        spoken, notes = self.write(composed, request, caution, on_text, trace), composed.notes
        if consulted.passages and spoken.text:
            return self._citing(composed, spoken, request)
        in_view = [*self._composer.portrayed(), *composed.facts]
        used = drawn_on(in_view, request.text, spoken.text, answers=bool(notes.known and not notes.recalled))
        remark = self._fixed("unsourced", request) if consulted.is_unsourced and spoken.text else ""
        memories = self._memory.episodes.among(one.memory_id for one in used)
        if (
            not (remark or outcomes or notes.known or spoken.claim)
            and signals.english
            and signals.care["None"] > _EASY_AT
        ):
            today = request.at.date()
            if found := finding_for(self._memory.episodes, self._models.encoder, request.text, today):
                wording = prompt_file("consult")["wording"]["found"]
                remark, memories = (
                    wording.format(escape(found.answer), escape(found.note.speaker)),
                    [*memories, found.note],
                )
        return Speech(composed, spoken, tuple(memories), remark)

    def own_answer(self, request: Request, signals: Signals, trace: Trace) -> Memory | None:
        return self._composer.own_answer(request, signals, trace)

    def _fixed(self, name: str, request: Request) -> str:
        text: str = prompt_file("consult")["wording"][name]
        return text if request.english else translated(self._models, text, request.text) or text

    def _citing(self, composed: Composed, spoken: Spoken, request: Request) -> Speech:
        cited = prompt_file("consult")["wording"]["cited"]
        if composed.consulted.is_whole:
            names = ", ".join(dict.fromkeys(one.source for one in composed.consulted.passages))
            return Speech(composed, spoken, (), cited.format(escape(names)))
        passage = composed.consulted.behind(request.text, spoken.text)
        quoted = self.keep_quoted(passage, composed.consulted, request)
        return Speech(composed, spoken, quoted, cited.format(escape(passage.citation)))

    def keep_quoted(self, passage: Passage, consulted: Consulted, request: Request) -> tuple[Memory, ...]:
        if not (request.message and passage.location):  # a project's part may yet be dropped
            return ()
        return (self._memory.quote_page(passage.text, passage.location, passage.title, consulted.brought_by),)

    def write(
        self, composed: Composed, request: Request, caution: Caution, on_text: Callable[[str], object], trace: Trace
    ) -> Spoken:
        known, temperature = composed.notes.known, self._settings.temperature
        if known or composed.prompt:
            decided = ["Not"] if composed.consulted.passages or composed.notes.look else []  # that they hold the answer
            sampling = Sampling(self._reply_tokens(), min(temperature, _FACT_TEMPERATURE), not_first=decided)
        else:
            earlier = self._memory.episodes.own_words(_REPLIES_AVOIDED)
            sampling = Sampling(
                self._reply_tokens(), temperature, avoid=[one for text in earlier for one in sentences(text)]
            )
        begins = known is False and "begin_admission" in self._models.profile.workarounds
        prompt = composed.prompt or Prompt(
            "chat", self.context.messages(composed.turn), prompt_file("turn")["admission"] if begins else ""
        )

        if composed.prompt and caution is AROUND_A_REQUEST:  # the request was for few words, or for a fact
            caution = IN_TALK

        def is_claim(sentence: str) -> bool:
            return self._claims.is_claim(request.text, sentence, caution, trace)

        return self._claims.write(prompt, sampling, is_claim, caution.holds_back, on_text, request.stop.is_set)

    def read_draft(self, text: str, signals: Signals) -> None:
        turn = self._composer.compose(text, None, signals, self._clock.now()).turn
        if self.context.fits(turn, self._reply_tokens()):
            self._model.read_ahead(Prompt("next_turn", self.context.messages(turn), background=True), logged=False)

    def wake(self) -> None:
        """Load the context, and prove that the model can write."""
        messages = self.context.messages(Turn("user", ""))
        if self._model.count(messages) < self._model.window():
            self._model.write(Prompt("next_turn", messages, background=True), Sampling(max_tokens=1))

    def start(self) -> None:
        """Before a turn. After a long silence the conversation starts afresh, so one odd reply cannot echo for days."""
        last = next((turn.episode_id for turn in reversed(self.context.turns) if turn.episode_id), None)
        if last and abs(self._clock.now() - self._memory.episodes.get(last).at) > _AFRESH_AFTER:
            self.context.remove([turn for turn in self.context.turns if turn.row])
        if not self.context.turns and (system := self.system_prompt()) != self.context.system:
            self.context.switch(system)
        self.context.switch_if_ready()
        if self.is_outdated():  # no rebuild was ready, and it must not answer as it was
            self.context.switch(self.system_prompt())

    def settle(self) -> list[Future[bool]]:
        """Between turns: read the start of the next prompt, and rebuild the context if it is due. Returns that work."""
        work = [self.context.prepare(self.system_prompt())]
        if self.context.fits(blank := self._composer.opening(self._clock.now()), room=1):
            prompt = Prompt("next_turn", self.context.messages(blank), background=True)
            work.append(self._model.read_ahead(prompt, logged=False))
        return [one for one in work if one]

    def drop(self, turns: Sequence[Turn]) -> None:
        self.context.remove(turns)
        self._composer.forget_draft()

    def withdraw(self, episodes: set[int], mention: Mention | None = None) -> None:
        """Take every exchange that shows one of these episodes out of the context, at once."""

        def shows(turn: Turn) -> bool:
            return bool(episodes & {turn.episode_id, *turn.noted} or (mention and mention.found_in(turn.text)))

        pairs = zip(self.context.turns[::2], self.context.turns[1::2], strict=True)
        self.drop([turn for pair in pairs if any(map(shows, pair)) for turn in pair])
        self.draw_portrait()
        self.context.switch(self.system_prompt())

    def draw_portrait(self) -> bool:
        """Returns whether the context has yet to take it in."""
        characters = 0 if "memory" in self._models.off else self._models.portrait_characters
        lines = [f"- {dated(one)}" for one in portrait(self._memory.beliefs, self._clock.now().date(), characters)]
        self._portrait = "\n".join(lines)
        return self._portrait != self.context.portrait

    def system_prompt(self) -> str:
        persona = self._persona([belief.quote for belief in self._memory.beliefs.instructions()])
        return f"{persona}{portrait_heading()}{self._portrait}" if self._portrait else persona

    def is_outdated(self) -> bool:
        """Whether the context has an earlier self. New lessons can wait, since a turn carries them meanwhile."""
        return bool(self.context.system) and not self.context.system.startswith(self._persona([]))

    def _persona(self, lessons: Sequence[str]) -> str:
        identity = load_identity(self._memory.store)
        return Persona(identity.current, identity.creed, self._settings.user_name, tuple(lessons)).system

    def _reply_tokens(self) -> int:
        return min(self._settings.reply_tokens, self._model.window() // 4)
