"""From the user's words to a `Timing`: by the date grammar or, where that gives up, with the model's help."""

import re
from dataclasses import dataclass

from companion.agent.calibration import reword_time
from companion.agent.calls import quotable, without_quotes
from companion.agent.tool import Request
from companion.model.models import Models
from companion.tools.reminders.grammar import find_phrases, read_timing
from companion.tools.reminders.timing import DAY_FIELDS, Timing

_LONGEST = 200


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
        if asked and not request.english and asked in request.quotes:
            # A word of the time that the call left out would otherwise be lost unseen.
            asked = without_quotes(quotable(request.text), [one for one in request.quotes if one != asked])
        reading = self._read_line(asked)
        if not answers and request.english and not _accounts_for_all(reading.timing, request, task):
            reading = Reading(reading.timing, sure=False)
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
        keeps_figures = _figures(words) <= _figures(written.text) | _figures(str(timing.clock))
        return Reading(timing, keeps_figures and written.certainty >= self._models.profile.time_sure_at)


def _accounts_for_all(timing: Timing, request: Request, task: str) -> bool:
    """No time may be left over, and the task may not hold a part of one that the timing lacks."""
    unused = without_quotes(quotable(request.text), request.quotes)
    if request.quotes and (find_phrases(unused) or re.search(r"\d", unused)):
        return False
    dated = timing.delay or timing.lasts or timing.every or timing.said().keys() & DAY_FIELDS
    for said in (phrase.timing.said().keys() for phrase in find_phrases(task)):
        if (said & DAY_FIELDS and not dated) or ("every" in said and not timing.every):
            return False
        if (said == {"half"} and not timing.half) or ("lasts" in said and timing.every and not timing.lasts):
            return False
    return True


def _figures(text: str) -> set[int]:
    return {int(figure) for figure in re.findall(r"\d{1,9}", text)} - {0}
