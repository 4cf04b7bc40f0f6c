"""A researcher's CSV of people by questions."""

import csv
import io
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
    return Question(topic=topic.lower(), text=text if colon and text else heading, options=options * is_scored)


def read_survey(path: Path) -> Survey:
    """The first column names the person. Commas, semicolons and tabs are all read."""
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
    headings, people = rows[0][1], dict[str, list[str]]()
    width = max(place for place, heading in enumerate(headings, 1) if heading)
    for line, (name, *answers) in rows[1:]:
        if any(answers[width - 1 :]):
            raise InputError(f"{path}:{line}: has more answers than there are questions.")
        if not name or name in people:
            raise InputError(f"{path}:{line}: the first column must name each person, and only once.")
        people[name] = [*answers, *[""] * width][: width - 1]
    questions = [_question(one, [row[place] for row in people.values()]) for place, one in enumerate(headings[1:width])]
    if not any(question.options for question in questions):
        raise InputError(
            f"{path}: has no question with 2 to {MOST_OPTIONS} different answers, so nothing can be scored."
        )
    return Survey(questions=questions, people=people)
