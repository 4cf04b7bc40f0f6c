"""From a message to what is done about it. Calls are drawn from the user's words, and never from a tool's result."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from companion.agent.actions import Action
from companion.agent.added_tools import AddedTools
from companion.agent.calls import Call, addresses_in, grammar, opening_of, opening_up_to, parse, value_grammar
from companion.agent.runner import Outcome, ToolRunner
from companion.agent.secrets import has_card_number
from companion.agent.shortlist import Shortlist, Signals
from companion.agent.tool import Address, Quote, Request, When
from companion.journal.markdown import unescape
from companion.memory.episodes import Episodes
from companion.memory.quoting import quotable
from companion.memory.text import content_words, figures, shorten
from companion.model.judging import Trace, asked_now, judge, likeliest
from companion.model.models import Models
from companion.model.prompting import labelled, prompt_file
from companion.model.protocol import Prompt, Sampling

_MOST_TOOLSETS = 3
_ANOTHER_AT = 0.3
"""Once one toolset has been called, the chance from which the model is asked about another."""
_CONSENT_AT = 0.8
_NEW_REQUEST_AT = 0.7
_BARE_ANSWER_WORDS, _ONE_REQUEST_WORDS = 3, 10
_QUESTION_HOLDS = timedelta(hours=12)
_LONGEST_ANSWER = 200
_LONGEST_EARLIER = 600
_CALL_TOKENS = 200


class Acting:
    def __init__(self, models: Models, runner: ToolRunner, episodes: Episodes) -> None:
        self._models, self.runner, self._episodes = models, runner, episodes
        self._toolsets = list(dict.fromkeys(tool.toolset.name for tool in runner.tools.values()))
        self.shortlist = Shortlist(models.backend, list(runner.tools.values()))
        self._added = AddedTools(models, runner.tools.values())
        self._answers = models.backend.classifier("answers", labelled(prompt_file("answer")["requests"]))

    def prompts(self) -> list[Prompt]:
        return [*(self.prompt(name, "") for name in self._toolsets), asked_now("answer", question="", reply="")]

    def prompt(self, toolset: str, text: str, earlier: str = "") -> Prompt:
        """If the model's window is small, it goes without the last examples."""
        prompt = asked_now(toolset, message=quotable(text), earlier=earlier)
        model = self._models.language
        while prompt.fixed > 1 and model.count(prompt.messages) + _CALL_TOKENS > model.window():
            prompt = replace(prompt, messages=[*prompt.messages[:-3], prompt.messages[-1]], fixed=prompt.fixed - 2)
        return prompt

    def act(self, request: Request, signals: Signals, earlier: str, trace: Trace) -> Iterator[Outcome]:
        """`earlier` is the last exchange, for "add those to my list"."""
        turn = request.message.id if request.message else None
        added = self._added.call_for(list(self.runner.added().values()), request, signals, trace)
        own = self._calls(_beside_an_added_tool(signals) if added else signals, "", trace)
        calls = self._with_secrets(
            [*(call for call in own if call.tool.effect != "reads"), added] if added else own, request
        )
        request = replace(request, text=signals.text, quotes=[words for call in calls for words in call.taken()])
        for call in calls:
            if request.stop.is_set():
                return
            looks_back = earlier and any(call.arguments[name] in ([], "") for name in call.tool.looks_back)
            again = self._calls(signals, earlier, trace, call.tool.toolset.name) if looks_back else []
            borrowed = [one for one in again if one.tool == call.tool and one.arguments != call.arguments][:1]
            yield self.runner.run([*borrowed, call][0], request, turn, borrowed=bool(borrowed))

    def offer(self, request: Request, claim: str, earlier: str, trace: Trace) -> list[Outcome]:
        """The model has claimed an action. If a tool can do what it claimed, the user is asked whether it should."""
        signals = self.shortlist.read(f"{request.text}\n{claim}")
        if not request.message or not signals.toolsets:
            return []
        toolset, context = next(iter(signals.toolsets)), f"{earlier} {claim}"
        calls = self._calls(replace(signals, text=request.text), context, trace, toolset)
        changes = [call for call in calls if call.tool.effect != "reads" and call.quotes()][:1]
        return [self.runner.run(call, request, request.asked_in, borrowed=True) for call in changes]

    def answer(self, questions: Sequence[Action], request: Request, signals: Signals, trace: Trace) -> list[Outcome]:
        """If the message answers the first question of the last turn, carry on with that call, and ask the next."""
        if not questions or not request.message or request.at - questions[0].at > _QUESTION_HOLDS:
            return []
        question, turn = questions[0], request.message.id
        if not (tool := self.runner.find(question.tool)):  # its server has been removed
            return []
        kind = self._kind_of_answer(question, request.text, trace)
        state, about = question.state, question.state["about"]
        asked = self._episodes.get(question.asked_in or turn)
        resumed = replace(request, text=state["text"], message=asked, english=state["english"], quotes=state["quotes"])
        arguments = dict(question.arguments)
        if kind == "No":
            first = self.runner.decline(question, turn)
        elif kind == "Yes" and state["binds"] is not None:
            first = self._resume(
                question, Call(tool, arguments), replace(resumed, at=question.at, agreed=state["binds"]), turn
            )
        elif kind == "Answer" and about and not self._is_new_request(question, signals, trace):
            detail = self._detail(Call(tool, arguments), about, state["text"], quotable(request.text), trace)
            arguments[about] = _filled(tool.parameters[about], arguments[about], detail)
            first = self._resume(question, Call(tool, arguments), resumed, turn)
        else:
            return []
        carried = [self.runner.ask_again(other, turn) for other in questions[1:]]
        return [first, *carried]

    def follow_on(self, earlier: Sequence[Action], request: Request, signals: Signals) -> list[Outcome]:
        last = self.runner.tools.get(earlier[-1].tool) if earlier and earlier[-1].ok else None
        if not last or not request.message or max(signals.toolsets.values(), default=0) >= _NEW_REQUEST_AT:
            return []
        if not (found := last.toolset.follow_on(last.name, request.text)):
            return []
        return [self.runner.run(Call(self.runner.tools[found[0]], found[1]), request, request.message.id)]

    def _with_secrets(self, calls: list[Call], request: Request) -> list[Call]:
        """The offer not to keep one comes last, and is not made off the record, where nothing is kept."""
        drop = self.runner.tools.get("drop_secret")
        others = [call for call in calls if call.tool is not drop]
        found = others != calls or has_card_number(request.text)
        return [*others, Call(drop, {})] if drop and found and request.message else others

    def _is_new_request(self, question: Action, signals: Signals, trace: Trace) -> bool:
        """ "Remind me at 9 to ring the bank" has a time in it, and is still no answer to "When?"."""
        if max(signals.chances[name] for name in self.runner.tools) < _NEW_REQUEST_AT:
            return False
        pending = set(content_words(question.state["text"]))
        for call in self._calls(signals, "", trace):
            subjects = (name for name, kind in call.tool.parameters.items() if kind in (Quote, list[Quote]))
            told = [call.arguments[name] for name in subjects if name != question.state["about"]]
            if call.tool.name != question.tool or set(content_words(str(told))) - pending:
                return True
        return False

    def _detail(self, call: Call, about: str, asked: str, answer: str, trace: Trace) -> str:
        """The part of an answer that was asked for, as "3pm" is of "oh let's say 3pm then"."""
        kind = call.tool.parameters[about]
        if kind not in (Quote, When) or len(answer.split()) <= _BARE_ANSWER_WORDS:
            return answer
        prompt = replace(self.prompt(call.tool.toolset.name, f"{asked}, {answer}"), opening=opening_up_to(call, about))
        written = self._models.language.write(prompt, Sampling(_CALL_TOKENS, grammar=value_grammar(kind, answer)))
        quoted = re.match(r'=("[^"]*")', written.text)
        detail = str(json.loads(quoted[1])) if quoted else ""
        trace(f"the answer gives: {detail or 'nothing'}")
        return detail if detail and figures(detail) == figures(answer) else answer

    def _resume(self, question: Action, call: Call, request: Request, turn: int) -> Outcome:
        self.runner.actions.save(replace(question, status="answered", state={}))
        return self.runner.run(call, request, turn)

    def _kind_of_answer(self, question: Action, text: str, trace: Trace) -> str:
        if (word := text.strip(" .!").title()) in ("Yes", "No"):  # as the buttons and scripts send them
            return word
        if len(text) > _LONGEST_ANSWER:
            return "Other"
        lines = unescape(question.receipt).split("\n")
        shown = shorten(lines[-1] if question.tool in self.runner.tools else lines[0], 160)
        prompt = asked_now("answer", question=shown, reply=quotable(text))
        found = judge(self._models, prompt, self._answers([text])[0], trace)
        return "Other" if likeliest(found) == "Yes" and found["Yes"] < _CONSENT_AT else likeliest(found)

    def _calls(self, signals: Signals, earlier: str, trace: Trace, only: str = "") -> list[Call]:
        calls: list[Call] = []
        earlier = quotable(earlier)[-_LONGEST_EARLIER:]
        for name in [only] if only else list(signals.toolsets)[:_MOST_TOOLSETS]:
            if calls and (signals.toolsets[name] < _ANOTHER_AT or not self._has_more(signals, calls, name)):
                continue
            taken = {word for call in calls for quote in call.quotes() for word in content_words(quote)}
            for call in self._ask(name, signals, earlier, trace):
                subject = set(content_words(" ".join(call.quotes()[:1])))
                if not (subject and subject <= taken):  # the same request, read another way
                    calls.append(call)
        return calls[: self._models.profile.most_calls]

    def _has_more(self, signals: Signals, calls: Sequence[Call], toolset: str) -> bool:
        """Two toolsets can both be sure only of different parts of a message."""
        first = signals.toolsets[calls[0].tool.toolset.name]
        return first + signals.toolsets[toolset] > 1 or len(signals.text.split()) > _ONE_REQUEST_WORDS

    def _ask(self, toolset: str, signals: Signals, earlier: str, trace: Trace) -> list[Call]:
        tools = [tool for tool in self.runner.tools.values() if tool.toolset.name == toolset]
        by_first_word = {tool.name.partition("_")[0]: tool for tool in tools}
        prompt = self.prompt(toolset, signals.text, earlier)
        prior = {word: signals.chances[tool.name] for word, tool in by_first_word.items()}
        share = signals.toolsets[toolset] / max(sum(prior.values()), 1e-6)
        prior = {word: chance * share for word, chance in prior.items()} | {"none": 1 - signals.toolsets[toolset]}
        found = judge(self._models, prompt, prior, trace)
        if found.pop("none") >= 0.5:
            return []
        first = by_first_word[likeliest(found)]
        if not first.parameters:
            return [Call(first, {})]
        rules = grammar(first, tools, quotable(f"{earlier} {signals.text}"), self._models.profile.most_calls)
        prompt = replace(prompt, opening=opening_of(first))
        written = self._models.language.write(prompt, Sampling(_CALL_TOKENS, grammar=rules, copies=True))
        calls = parse(prompt.opening + written.text, tools)
        trace(f"calls: {'; '.join(map(str, calls)) or 'none'}")
        return calls


def _beside_an_added_tool(signals: Signals) -> Signals:
    """Only a long message can hold a second request."""
    is_long = len(signals.text.split()) > _ONE_REQUEST_WORDS
    sure = {name: chance for name, chance in signals.toolsets.items() if is_long and chance >= _NEW_REQUEST_AT}
    return replace(signals, toolsets=sure)


def _filled(kind: object, given: str, answer: str) -> str | list[str]:
    if kind == list[Quote]:
        return [item.strip() for item in re.split("[,;]", answer) if item.strip()]
    if kind == Address:
        return next(iter(addresses_in(answer)), "")
    return f"{given}\n{answer}" if kind == When else answer
