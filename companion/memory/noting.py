"""From a message to statements. The chat model writes them, the entailment model checks each against the message, and
the embedder says what each is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from companion.memory.episodes import Episodes, Memory
from companion.memory.quoting import as_typed, quotable, span_rules
from companion.memory.statements import MATTERS, Statement
from companion.memory.text import is_question, sentences, shorten
from companion.model.judging import judge, likeliest
from companion.model.models import Models
from companion.model.prompting import by_example, chances, labelled, prompt_file
from companion.model.protocol import Sampling

_LONGEST = 1600
"""Of a longer message, which is likely pasted, only the start and the end are read."""
_EDGE = 400
_LONGEST_CONTEXT = 200
_MOST_LINES, _LINE_TOKENS, _NAME_TOKENS = 8, 80, 12
_CONSULT_AT = 0.05
_PASSING_AT, _PASSING_SHARE = 0.25, 0.85
"""The second is of the chance of the likeliest lasting matter."""
_SURE_AT = 0.6
_SHOWN_AT = 0.5
_OVER_AT = 0.9
_EARNEST_UP_TO, _UNMEANT_AT = 0.2, 0.6
_MOOD_CONSULT_AT, _MOOD_AT = 0.15, 0.6
_MOOD_IMPORTANCE = 4
_LINE = re.compile(r' (?P<note>[^"]+) "(?P<quote>[^"]+)"\n')
_QUOTED = re.compile(r"[“«„]([^“”«»„]+)[”»“]")
_PRONOUNS = dict.fromkeys(("He", "She", "It", "They"), "") | dict.fromkeys(("His", "Her", "Its", "Their"), "'s")
"""With which a note of the model's may begin, each with the ending of the name that takes its place."""
_WORTH_A_SENTENCE = ("occupation", "health", "person", "interest")
_NAMES_ITS_TOPIC = ("person", "interest", "goal", "knowledge", "event")


class Noter:
    def __init__(self, models: Models, episodes: Episodes) -> None:
        self._models, self._episodes = models, episodes
        messages, moods = (labelled(prompt_file(name)["messages"]) for name in ("read", "mood"))
        plain = [text for texts in messages.values() for text in texts]
        asking = labelled(prompt_file("talk")["requests"])["about_me"]
        self._tells = models.backend.classifier("tellings", messages | {"End": [*messages["End"], *asking]})
        self._moods = models.backend.classifier("moods", moods | {"None": [*moods["None"], *plain]})
        meanings = labelled(prompt_file("meant")["messages"])
        self._meanings = models.backend.classifier("meanings", meanings | {"Fact": [*meanings["Fact"], *messages["-"]]})
        self._matters = models.backend.classifier("matters", labelled(prompt_file("matters")["statements"]))

    def statements(self, message: Memory) -> list[Statement]:
        text = message.text if len(message.text) <= _LONGEST else f"{message.text[:_EDGE]} … {message.text[-_EDGE:]}"
        found = self._written(message, quotable(text)) if self._models.profile.writes_notes else self._picked(text)
        return [*found, *self._mood(message, text)]

    def is_meant(self, message: Memory, quote: str) -> bool:
        """Whether the message means these words in earnest. For a belief that rests on its quote alone."""
        if not self._models.profile.writes_notes:
            return True
        text = quotable(shorten(message.text, _LONGEST))
        return self._doubt(text) < _UNMEANT_AT and all(one >= _SHOWN_AT for one in self._support(text, [quote]))

    def tense(self, note: str) -> str | None:
        return likeliest(self._tenses(note)) if self._models.profile.writes_notes else None

    def is_over(self, note: str) -> bool:
        """Only if the model is sure, since it takes "I booked it for Friday" for past more often than not."""
        return self._models.profile.writes_notes and self._tenses(note)["Past"] >= _OVER_AT

    def _tenses(self, note: str) -> dict[str, float]:
        return chances(self._models.language, by_example("tense", note=note), ["Past", "Future", "Regular"])

    def _written(self, message: Memory, shown: str) -> Iterator[Statement]:
        asked_in, question = self._episodes.question_before(message)
        question = quotable(shorten(question, _LONGEST_CONTEXT))
        if not self._shows_something(shown, question) or (doubt := self._doubt(shown)) >= _UNMEANT_AT:
            return
        lines = [line for line in self._lines(shown, question) if not _is_in_quotation_marks(line[1], shown)]
        support = self._support(f"{question} {shown}".strip(), [note for note, _ in lines])
        earlier: list[str] = []
        if doubt <= _EARNEST_UP_TO:
            yield from self._as_said(message, [line for line, s in zip(lines, support, strict=True) if s < _SHOWN_AT])
        for (note, words), follows in zip(lines, support, strict=True):
            quote = as_typed(words, message.text)
            if follows >= _SHOWN_AT and quote and (statement := self._sorted(quote, note)):
                statement = self._with_subject(replace(statement, context_id=asked_in), message, " ".join(earlier))
                statement = replace(statement, doubt=max(doubt, 2 * (1 - follows)))
                names_one = statement.kind in _NAMES_ITS_TOPIC
                yield replace(statement, topic=self._topic(statement)) if names_one else statement
            if note.partition(" ")[0] not in _PRONOUNS:
                earlier.append(note)

    def _as_said(self, message: Memory, unsupported: Sequence[tuple[str, str]]) -> list[Statement]:
        """Where a note on something that matters does not follow, the user's own sentence stands in its place."""
        for note, words in unsupported:
            sentence = next((one for one in sentences(message.text) if as_typed(words, one)), "")
            found = self._matters([note])[0]
            label = likeliest(found)
            matters = label in _WORTH_A_SENTENCE and found[label] >= _SURE_AT / 2
            if matters and 0 < len(sentence) <= _LONGEST_CONTEXT and not is_question(sentence):
                kind, importance, _ = MATTERS[label]
                topic = label if label == "health" else ""
                return [Statement(sentence, kind, topic, sentence, importance=importance, is_as_said=True)]
        return []

    def _support(self, text: str, notes: Sequence[str]) -> list[float]:
        """The chance that each follows from the text."""
        return [follows for follows, *_ in self._models.backend.entails([(text, one) for one in notes])]

    def _doubt(self, text: str) -> float:
        """The chance that it was pasted, or is a joke. The entailment model takes those at their word."""
        prompt, prior = by_example("meant", message=shorten(text, _EDGE)), self._meanings([text[:_EDGE]])[0]
        return 1 - judge(self._models, prompt, prior, lambda _: None)["Fact"]

    def _with_subject(self, statement: Statement, message: Memory, earlier_notes: str) -> Statement:
        """One that begins with a pronoun gets a name from the notes before it, or else from the message before."""
        subject, _, rest = statement.text.partition(" ")
        before = None if earlier_notes else self._episodes.said_before(message)
        if subject not in _PRONOUNS or not (earlier_notes or before):
            return statement
        context = quotable(shorten(before.text if before else earlier_notes, _LONGEST_CONTEXT))
        rules = "\n".join(["root ::= from0", *span_rules(context, skipping=False)])
        prompt = by_example("whom", before=context, note=statement.text)
        whom = self._models.language.write(prompt, Sampling(_NAME_TOKENS, grammar=rules)).text.strip(" .,")
        named = f"{whom[:1].upper()}{whom[1:]}{_PRONOUNS[subject]} {rest}"
        statement = self._sorted(statement.quote, named) or statement
        return replace(statement, context_id=before.id) if before else statement

    def _shows_something(self, shown: str, question: str) -> bool:
        prior = max(self._tells([f"{question} {shown}".strip(), *sentences(shown)[-6:]]), key=lambda one: one["-"])
        if prior["-"] < _CONSULT_AT:
            return False
        found = judge(self._models, by_example("read", message=shown, question=question), prior, lambda _: None)
        return found["-"] >= self._models.profile.notes_at

    def _lines(self, shown: str, question: str) -> Iterator[tuple[str, str]]:
        """Each note with its words. Free to stop, a small model does so too soon, so the chance of that is read."""
        model, profile = self._models.language, self._models.profile
        prompt = by_example("read", message=shown, question=question)
        rules = "\n".join([r'root ::= " " [^"\n]{3,160} [.!?] " \"" from0 "\"\n"', *span_rules(shown, skipping=False)])
        sampling, notes = Sampling(_LINE_TOKENS, grammar=rules, copies=True), set()
        for _ in range(_MOST_LINES):
            prompt = replace(prompt, opening=f"{prompt.opening}-")
            written = model.write(prompt, sampling).text
            line = _LINE.fullmatch(written)
            if not line or line["note"] in notes:
                return
            notes.add(line["note"])
            yield line["note"].strip(), line["quote"]
            prompt = replace(prompt, opening=prompt.opening + written)
            if chances(model, prompt, ["-", "End"])["-"] < profile.more_notes_at:
                return

    def _picked(self, text: str) -> Iterator[Statement]:
        """With a model too small to write notes, the user's own sentences stand for them."""
        if self._tells([text])[0]["-"] >= _SURE_AT:
            for sentence in (one for one in sentences(text)[:_MOST_LINES] if not is_question(one)):
                statement = self._sorted(sentence, shorten(sentence, 200))
                if statement and max(self._matters([sentence])[0].values()) >= _SURE_AT / 2:
                    yield replace(statement, topic="") if statement.kind in _NAMES_ITS_TOPIC else statement

    def _sorted(self, quote: str, note: str) -> Statement | None:
        found = dict(self._matters([note])[0])
        if found.pop("passing") >= max(_PASSING_AT, _PASSING_SHARE * max(found.values())):
            return None
        label = likeliest(found)
        kind, importance, _ = MATTERS[label]
        return Statement(quote, kind, label, note, "past" if label == "past" else "now", importance=importance)

    def _topic(self, statement: Statement) -> str:
        prompt = by_example("topic", ask="Who" if statement.kind == "person" else "What", note=statement.text)
        rules = "\n".join(["root ::= from0", *span_rules(statement.text, skipping=False)])
        return self._models.language.write(prompt, Sampling(_NAME_TOKENS, grammar=rules)).text.strip(" .,")

    def _mood(self, message: Memory, text: str) -> Iterator[Statement]:
        parts = list(dict.fromkeys([text, *sentences(text)[-6:]]))
        part, prior = min(zip(parts, self._moods(parts), strict=True), key=lambda read: read[1]["None"])
        if message.source == "user" and 1 - prior["None"] >= _MOOD_CONSULT_AT:
            found = judge(self._models, by_example("mood", message=quotable(text)), prior, lambda _: None)
            if (mood := likeliest(found)) != "None" and found[mood] >= _MOOD_AT:
                quote = part if part in message.text else message.text[:_EDGE]
                yield Statement(quote, "mood", mood.lower(), f"I feel {mood.lower()}.", importance=_MOOD_IMPORTANCE)


def _is_in_quotation_marks(words: str, shown: str) -> bool:
    """As part of a whole quoted sentence. A name may well stand in them."""
    return any(words.strip("“”«»„ ") in quoted and len(quoted.split()) > 3 for quoted in _QUOTED.findall(shown))
