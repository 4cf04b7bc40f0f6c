"""A researcher's CSV of people by questions."""

import csv
import io
import unicodedata
from pathlib import Path

from pydantic import BaseModel

from companion.documents import clean, read_text
from companion.errors import InputError

MOST_BYTES, MOST_OPTIONS, LONGEST_OPTION = 50 << 20, 9, 100
DEMOGRAPHICS, OWN_WORDS = "demographics", "words"


class Question(BaseModel):
    topic: str
    text: str
    options: list[str]
    """Empty for one that cannot be scored."""


class Survey(BaseModel):
    questions: list[Question]
    people: dict[str, list[str]]
    """Their answers, which are empty where they gave none."""


def _question(heading: str, answers: list[str]) -> Question:
    """A heading is `topic: question`. With no topic, the question is a topic by itself."""
    topic, colon, text = (part.strip() for part in heading.partition(":"))
    options = sorted(set(filter(None, answers)))
    is_closed = 2 <= len(options) <= MOST_OPTIONS and max(map(len, options)) <= LONGEST_OPTION
    is_scored = is_closed and topic.lower() not in (DEMOGRAPHICS, OWN_WORDS)
    return Question(topic=topic.lower(), text=text if colon and text else heading, options=options if is_scored else [])


def _folded(answer: str) -> str:
    """So that "Yes", "yes" and "Yes." are one answer."""
    return unicodedata.normalize("NFKC", answer).casefold().removesuffix(".")


def read_survey(path: Path) -> Survey:
    """The column `id`, or else the first, names the person. Commas, semicolons and tabs are all read."""
    text = read_text(path, MOST_BYTES).lstrip("\n").removeprefix("sep=,\n").removeprefix("sep=;\n")
    try:
        delimiter = max(",;\t", key=lambda one: len(next(csv.reader(io.StringIO(text), delimiter=one), [])))
        lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = [(lines.line_num, [" ".join(clean(cell).split()) for cell in row]) for row in lines]
    except csv.Error as error:
        raise InputError(f"{path}: is not valid CSV: {error}.") from None
    rows = [(line, row) for line, row in rows if any(row)]
    if len(rows) < 3:
        raise InputError(f"{path}: needs a row of questions, and a row each for at least two people.")
    named = [place for place, heading in enumerate(rows[0][1]) if heading]
    key = next((place for place in named if rows[0][1][place].lower() == "id"), named[0])
    people: dict[str, list[str]] = {}
    spellings: dict[tuple[int, str], str] = {}
    for line, row in rows[1:]:
        cells = dict(enumerate(row))
        if any(row[named[-1] + 1 :]):
            raise InputError(
                f"{path}:{line}: has more answers than there are questions, which the first row must hold."
            )
        if not (name := cells.get(key)) or name in people:
            raise InputError(f"{path}:{line}: the column {rows[0][1][key]!r} must name each person, and only once.")
        answers = [(place, cells.get(place, "")) for place in named if place != key]
        people[name] = [spellings.setdefault((place, _folded(answer)), answer) for place, answer in answers]
    headings = [rows[0][1][place] for place in named if place != key]
    questions = [_question(one, [row[place] for row in people.values()]) for place, one in enumerate(headings)]
    if not any(question.options for question in questions):
        raise InputError(
            f"{path}: has no question with 2 to {MOST_OPTIONS} different answers, so nothing can be scored."
        )
    return Survey(questions=questions, people=people)
