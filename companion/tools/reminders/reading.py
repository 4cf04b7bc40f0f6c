"""From the user's words to a `Timing`: by the date grammar or, where that gives up, with the model's help."""

import re
from dataclasses import dataclass, replace

from companion.agent.calibration import reword_time
from companion.agent.calls import without_quotes
from companion.agent.tool import Request
from companion.memory.quoting import quotable
from companion.memory.text import figures
from companion.model.models import Models
from companion.tools.reminders.grammar import find_phrases, read_timing
from companion.tools.reminders.timing import DAY_FIELDS, Timing

_LONGEST = 200
_LEFT_OVER_AT = 0.4


@dataclass(frozen=True)
class Reading:
    timing: Timing
    sure: bool = True
    """If not, the user is shown the result before it is acted on."""


class TimeReader:
    def __init__(self, models: Models) -> None:
        self._models = models

    def read(self, when: str, request: Request, task: str = "") -> Reading:
        """Each later line of `when` answers a question about the lines before it."""
        asked, *answers = when.split("\n")
        if task and task in asked:
            asked = without_quotes(asked, [task])
        reading = self._read_line(asked)
        if not answers and reading.sure and not self._accounts_for_all(reading.timing, request, task):
            reading = Reading(reading.timing, sure=False)
        if reading.timing.days_ahead is not None and request.message:  # the answer may come on a later day
            since = (request.at.date() - request.message.at.astimezone(request.at.tzinfo).date()).days
            reading = replace(reading, timing=replace(reading.timing, days_ahead=reading.timing.days_ahead - since))
        for answer in map(self._read_line, answers):
            whole = bool(answer.timing.delay or (answer.timing.clock and answer.timing.said().keys() & DAY_FIELDS))
            reading = Reading(reading.timing.updated(answer.timing), answer.sure and (reading.sure or whole))
        return reading

    def _read_line(self, words: str) -> Reading:
        if not words:
            return Reading(Timing())
        if timing := read_timing(words):
            return Reading(timing)
        written = reword_time(self._models.language, words[-_LONGEST:])
        if written.ending != "complete" or not (timing := read_timing(written.text)):
            return Reading(Timing(), sure=written.text.strip() == "none")
        sure = written.certainty >= self._models.profile.time_sure_at and _keeps_figures(words, written.text, timing)
        for own in (phrase.timing for phrase in find_phrases(words) if phrase.timing.clock == timing.clock):
            timing = replace(timing, half=timing.half or own.half, either_half=own.either_half)  # as in "5h"
        return Reading(timing, sure)

    def _accounts_for_all(self, timing: Timing, request: Request, task: str) -> bool:
        """No time may be left over in the message, and the task may not hold a part of one that the timing lacks."""
        unused = without_quotes(quotable(request.text), request.quotes) if request.quotes else ""
        if re.search(r"\d", unused):
            return False
        if request.english:
            return not find_phrases(unused) and not _holds_more(task, timing)
        if len(unused.split()) < 2:  # the verb that asks
            return True
        written = reword_time(self._models.language, unused[-_LONGEST:])
        return not (read_timing(written.text) and written.certainty >= _LEFT_OVER_AT)


def _holds_more(task: str, timing: Timing) -> bool:
    dated = timing.delay or timing.lasts or timing.every or timing.said().keys() & DAY_FIELDS
    for said in (phrase.timing.said().keys() for phrase in find_phrases(task)):
        if (said & DAY_FIELDS and not dated) or ("every" in said and not timing.every):
            return True
        if (said == {"half"} and not timing.half) or ("lasts" in said and timing.every and not timing.lasts):
            return True
    return False


def _keeps_figures(words: str, reworded: str, timing: Timing) -> bool:
    afternoon = {timing.clock[0] + 12} if timing.clock and timing.half in ("pm", "night") else set()
    return figures(words) <= figures(f"{reworded} {timing.clock}") | afternoon
