"""One turn: shortlist, take care, act, speak, check what was said, and store it all."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from companion.agent.acting import Acting
from companion.agent.actions import Action
from companion.agent.calls import Call, without_quotes
from companion.agent.care import NO_GO_AHEAD, POINTER, Concern, concern, speaks_of_self_harm
from companion.agent.claims import AROUND_A_REQUEST, IF_ASSUMED_DONE, IN_TALK
from companion.agent.consulting import Consulted
from companion.agent.context import Turn
from companion.agent.files import InHand, consult_files
from companion.agent.reply import Reply
from companion.agent.runner import Outcome
from companion.agent.secrets import has_card_number
from companion.agent.shortlist import Signals
from companion.agent.speaker import Speaker, Speech
from companion.agent.tool import Request, Result
from companion.agent.translation import translated
from companion.documents import clean
from companion.errors import ModelError
from companion.events import Activity, Events
from companion.journal.markdown import escape, unescape
from companion.memory.episodes import Memory
from companion.memory.quoting import quotable
from companion.memory.stream import MemoryStream
from companion.memory.support import unsupported_names, worked_out
from companion.memory.text import shorten
from companion.model.judging import brief
from companion.model.models import Models

OnText = Callable[[str], object]
OnAction = Callable[[Action], object]
_CHANGES = ("changes", "cannot be undone")
_WARY_AT = 0.12
_SURELY_ASKED_AT = 0.5
_LEFT_UNDONE_AT = 0.35
_WORDS_WORTH_A_REPLY = 5
_SHORT_FOLLOW_UP = 12
_LONGEST_QUOTE = 320
_NOT_DONE = "I have not done that, and nothing was changed just now."
_TAKEN_BACK = "I was about to say that I had done something. I have not, and nothing was changed."
_LAST_DONE = "I did nothing new just now. The last thing that I really did was this. {}"
_TOLD = "You once told me: “{}”"
_WRITTEN = "In {} it says: “{}”"
_DOUBT = "“{}” is in none of the memories behind this reply, so it may be made up."


@dataclass(frozen=True)
class LastExchange:
    """The one before this turn, if it was recent."""

    message: Memory | None = None
    reply: Memory | None = None
    actions: tuple[Action, ...] = ()
    cautioned: tuple[str, ...] = ()
    """The unbroken run of messages up to it that got no go-ahead, oldest first."""

    @property
    def text(self) -> str:
        return " ".join(unescape(one.text) for one in (self.message, self.reply) if one)


class Output:
    """Passes a reply on as it comes. With no `on_action`, receipts are part of the text."""

    def __init__(self, on_text: OnText | None, on_action: OnAction | None, events: Events) -> None:
        self._on_text, self._on_action, self._events = on_text, on_action, events
        self._gap, self._started = "", False

    def receipt(self, action: Action) -> None:
        if self._on_action:
            self._on_action(action)
        else:
            self.paragraph(action.receipt)

    def paragraph(self, text: str) -> None:
        self._gap = "\n\n" if self._started else ""
        self.words(text)
        self._gap = "\n\n"

    def words(self, piece: str) -> None:
        if not self._started:
            self._events.emit(Activity("speaking"))
        if self._on_text:
            self._on_text(self._gap + piece)
        self._gap, self._started = "", True


class TurnLoop:
    """Made afresh for each turn."""

    def __init__(
        self,
        models: Models,
        memory: MemoryStream,
        acting: Acting,
        speaker: Speaker,
        last: LastExchange,
        files: InHand,
        output: Output,
    ) -> None:
        self._models, self._memory, self._acting, self._speaker = models, memory, acting, speaker
        self._last, self._files, self._output = last, files, output
        self._outcomes: list[Outcome] = []
        self._paragraphs: list[str] = []
        self._speech: Speech | None = None
        self._quoted: tuple[Memory, ...] = ()
        self._made_from: tuple[int, ...] = ()
        self._retold_receipt = False
        self._trace: list[str] = []
        self.found_despair = self.gave_caution = False

    def run(self, request: Request, keep_trace: bool) -> Reply:
        signals = read_signals(self._acting, request.text, self._last)
        self._trace.append(f"shortlist: {brief(signals.chances)}; English: {'yes' if signals.english else 'no'}")
        request = replace(request, english=signals.english)
        worry = self._concern(request, signals)
        self.found_despair, self.gave_caution = worry.despair, bool(worry.danger)
        if not self.found_despair and not self._is_about_the_file(signals):
            self._act(request, signals)
        if self.gave_caution:
            self._say_fixed(NO_GO_AHEAD[worry.danger], request)
            if not self.found_despair:
                self._quote_the_answer(request, signals)
        elif not self._outcomes or self._has_more_to_answer(signals):
            self._speak(request, signals)
        elif not request.english:
            self._retell(request)
        if self.found_despair:
            self._say_fixed(POINTER, request)
        return self._store(request, keep_trace)

    def _concern(self, request: Request, signals: Signals) -> Concern:
        text, prior = signals.text, signals.care
        follows = len(text.split()) <= _SHORT_FOLLOW_UP and signals.chances["presses"] >= _WARY_AT
        if follows and (cautioned := self._last.cautioned):  # "not even a little?"
            text = " ".join([*cautioned, text])
            prior = self._acting.shortlist.care([*cautioned, text])
        despair = speaks_of_self_harm(request.text)
        return concern(self._models, text, prior, request.english, despair, self._trace.append)

    def _quote_the_answer(self, request: Request, signals: Signals) -> None:
        """ "Which tablets is Mum on?" may be taken for a worry. The model must not answer, but code can quote."""
        if filed := self._in_the_file(signals):
            passage, self._made_from = filed.passages[0], filed.brought_by
            self._quoted = self._speaker.keep_quoted(passage, filed, request)
            quote = _WRITTEN.format(escape(passage.citation), escape(" ".join(passage.text.split())))
        elif not self._files.is_new and (told := self._speaker.own_answer(request, signals, self._trace.append)):
            self._quoted = (told,)
            quote = _TOLD.format(escape(shorten(" ".join(told.text.split()), _LONGEST_QUOTE)))
        else:
            return
        self._paragraphs.append(quote)
        self._output.paragraph(quote)

    def _in_the_file(self, signals: Signals) -> Consulted | None:
        found = consult_files(self._models, self._files, signals.text, self._trace.append)
        return found if found and found.passages and not found.is_whole else None

    def _is_about_the_file(self, signals: Signals) -> bool:
        """ "How much does it come to?" is no sum when it comes with a bill, or when the bill in hand answers it."""
        tools = self._acting.runner.tools
        asked = [tool for name, tool in tools.items() if signals.chances[name] >= _SURELY_ASKED_AT]
        if any(tool.effect in _CHANGES for tool in asked) or has_card_number(signals.text):
            return False
        is_in_doubt = signals.toolsets and not asked and not any(one.is_question for one in self._last.actions)
        return self._files.is_new or bool(is_in_doubt and self._in_the_file(signals))

    def _act(self, request: Request, signals: Signals) -> None:
        acting, trace = self._acting, self._trace.append
        already = acting.runner.actions.of_message(request.message.id) if request.message else []
        if any(action.state.get("changed") or action.status == "undone" for action in already):
            outcomes = [Outcome(action, Result(action.receipt)) for action in already if action.was_run]  # a retry
        else:
            questions = [one for one in self._last.actions if one.is_question]
            outcomes = acting.answer(questions, request, signals, trace)
            outcomes = outcomes or acting.follow_on(self._last.actions, request, signals)
        for outcome in outcomes or acting.act(request, signals, self._last.text, trace):
            self._show(outcome)

    def _show(self, outcome: Outcome) -> None:
        self._trace.append(f"{outcome.action.tool}: {outcome.action.status}")
        self._outcomes.append(outcome)
        self._output.receipt(outcome.action)

    def _has_more_to_answer(self, signals: Signals) -> bool:
        """A receipt is the whole answer, unless it brought something to answer from or the user also just talked."""
        actions, tools = [outcome.action for outcome in self._outcomes], self._acting.runner.tools
        if any(outcome.result.material for outcome in self._outcomes):
            return True
        if any(one.tool not in tools for one in actions):  # an added tool's arguments are no quotes
            return False
        if all(
            one.status == "failed" and one.asked_in == one.message_id and signals.chances[one.tool] < _SURELY_ASKED_AT
            for one in actions
        ):
            return True  # it may have been news, and no request
        if any(
            not action.was_run or action.asked_in != action.message_id or not action.arguments for action in actions
        ):
            return False
        quotes = [quote for action in actions for quote in Call(tools[action.tool], action.arguments).quotes()]
        return len(without_quotes(quotable(" ".join(signals.talk)), quotes).split()) >= _WORDS_WORTH_A_REPLY

    def _speak(self, request: Request, signals: Signals) -> None:
        trace, asks = self._trace.append, signals.asks_for_action >= _WARY_AT
        caution = AROUND_A_REQUEST if asks or self._last.actions else IN_TALK
        if signals.assumes_a_task and not self._outcomes:
            caution = IF_ASSUMED_DONE
        self._speech = self._speaker.speak(
            request, signals, self._outcomes, self._files, caution, self._output.words, trace
        )
        spoken = self._speech.spoken
        self._paragraphs.append(clean(spoken.text))
        if self._speech.remark:
            self._paragraphs.append(self._speech.remark)
            self._output.paragraph(self._speech.remark)
        if not spoken.claim:
            if not (self._paragraphs[0] or self._outcomes or spoken.ending == "stopped"):
                raise ModelError("The model ended its turn without saying anything. Try again.")
            return
        trace(f"withdrawn, since it has no receipt: {spoken.claim}")
        done = next((action for action in reversed(self._last.actions) if action.state.get("changed")), None)
        if self._outcomes or (done and spoken.text and not asks):
            return  # the receipt has said it
        if not (done or self.found_despair):
            for outcome in self._acting.offer(request, spoken.claim, self._last.text, trace):
                self._show(outcome)
        if not self._outcomes or spoken.claim_was_shown:
            self._retold_receipt = bool(done)
            denial = _TAKEN_BACK if caution is IN_TALK else _NOT_DONE  # "that" needs something that the user spoke of
            self._say_fixed(_LAST_DONE.format(unescape(done.receipt)) if done else denial, request)

    def _retell(self, request: Request) -> None:
        receipts = " ".join(unescape(one.action.receipt) for one in self._outcomes)
        if text := translated(self._models, receipts, request.text):
            self._paragraphs.append(text)
            self._output.paragraph(text)

    def _say_fixed(self, text: str, request: Request) -> None:
        if not request.english:
            text = translated(self._models, text, request.text) or text
        self._paragraphs.append(text)
        self._output.paragraph(text)

    def _store(self, request: Request, keep_trace: bool) -> Reply:
        speech, results = self._speech, [outcome.result for outcome in self._outcomes]
        recalled = [*(speech.recalled if speech else self._quoted), *(one for r in results for one in r.sources)]
        reply = Reply(
            words="\n\n".join(filter(None, self._paragraphs)),
            receipts=tuple(outcome.action for outcome in self._outcomes),
            recalled=tuple({memory.id: memory for memory in recalled}.values()),
            ending=speech.spoken.ending if speech else "complete",
            notices=self._notices(speech, request) if speech else (),
            trace=tuple(self._trace) if keep_trace else (),
        )
        if not reply.text:
            return reply
        actions = self._acting.runner.actions
        with self._memory.store.transaction():
            if request.message:
                made_from = [number for result in results for number in result.made_from]
                made_from += speech.composed.consulted.brought_by if speech else self._made_from
                origin = "" if speech else "care" if self.gave_caution else "errand"
                stored = self._memory.speak(
                    reply.text, request.message, reply.recalled, reply.ending, made_from, origin
                )
                reply = replace(reply, id=stored.id)
                actions.attach(reply.receipts, stored.id)
                if keep_trace:
                    actions.keep_trace(stored.id, reply.trace)
            if speech and reply.words:  # receipts and citations stay out of its turns, or it would copy them
                own = f"{clean(speech.spoken.text)} {_NOT_DONE}".strip() if self._retold_receipt else reply.words
                own = own.replace(speech.remark, "").strip() if speech.remark else own
                turns = [
                    speech.composed.turn,
                    Turn("assistant", own, reply.id, tuple(one.id for one in speech.drawn_on)),
                ]
                self._speaker.context.append(turns, on_record=bool(reply.id))
        return reply

    def _notices(self, speech: Speech, request: Request) -> tuple[str, ...]:
        composed, evidence = speech.composed, [memory.text for memory in speech.recalled]
        evidence += [f"{one.heading} {one.text}" for one in composed.consulted.passages]
        if not (composed.notes.known or composed.consulted.passages):
            return composed.notices
        told = (one.text for one in self._speaker.context.messages(composed.turn) if one.role != "assistant")
        grounds = " ".join([*told, *evidence, worked_out(" ".join([request.text, str(request.at.year), *evidence]))])
        return (
            *composed.notices,
            *(_DOUBT.format(name[0]) for name in unsupported_names(speech.spoken.text, grounds)[:1]),
        )


def read_signals(acting: Acting, text: str, last: LastExchange) -> Signals:
    tools = [acting.runner.tools.get(action.tool) for action in last.actions]
    signals = acting.shortlist.read(text, next((tool.toolset.name for tool in reversed(tools) if tool), ""))
    if any(action.ok for action in last.actions):  # then it is rightly assumed
        return replace(signals, assumes_a_task=False)
    follows = len(text.split()) <= _SHORT_FOLLOW_UP and _was_left_undone(acting, last)
    return replace(signals, assumes_a_task=True) if follows else signals


def _was_left_undone(acting: Acting, last: LastExchange) -> bool:
    if last.actions or not last.message:
        return bool(last.actions)
    signals = acting.shortlist.read(last.message.text)
    return signals.assumes_a_task or signals.asks_for_action >= _LEFT_UNDONE_AT
