"""The lab's commands in which the user takes part."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from companion.cli.lab import Policy, PolicyOption, lab
from companion.cli.terminal import AsJson, Status, aside, opened, plain, show, show_json
from companion.documents import clean
from companion.memory.text import shorten

__all__ = ["lab"]
_MOST_FACTS, _LONGEST_LINE = 12, 400
_ARMS = {
    "own": "Your own words",
    "demographics": "Demographics alone",
    "nobody": "Nothing",
    "other": "An invented person's",
}


def _typed(prompt: str) -> str | None:
    """None at the end of the input."""
    print(plain(prompt), end=" ", file=sys.stderr, flush=True)
    return clean(line) if (line := sys.stdin.readline()) else None


def _pick(question: str, options: Sequence[str], most: int = 1) -> list[int] | None:
    """The indexes of the options that the user picks: none for an empty line, and None at the end of the input."""
    aside("\n".join([question, *(f"  {number}. {text}" for number, text in enumerate(options, 1))]))
    known = {str(number): number - 1 for number in range(1, len(options) + 1)}
    known |= {text.lower(): place for place, text in enumerate(options)}
    while (line := _typed(">")) is not None:
        parts = [line.lower()] if line.lower() in known else line.replace(",", " ").split()
        if len(parts) <= most and all(part in known for part in parts):
            return list(dict.fromkeys(known[part] for part in parts))
        aside(f"Type {'a number' if most == 1 else f'up to {most} numbers'} from 1 to {len(options)}, or nothing.")
    return None


class _Owner:
    """Shows the user each of the companion's lines before it is said, and returns any change that they make."""

    def __init__(self, status: Status) -> None:
        self._status, self.shown = status, 0

    def __call__(self, draft: dict[str, Any]) -> dict[str, Any] | None:
        self._status.close()
        for line in draft["talk"][self.shown :]:
            show(line)
        self.shown, moves = len(draft["talk"]), list(draft["options"])
        aside(f"Your companion would say “{draft['line']}” ({draft['options'][draft['move']]})")
        for number, text in enumerate(draft["options"].values(), 1):
            aside(f"  {number}. {text}")
        typed = _typed("Enter to let it, a number for another move, your own words, or stop:")
        if typed is None or typed.lower() == "stop":
            return {"stop": True}
        numbers = {str(number): move for number, move in enumerate(moves, 1)}
        if typed in numbers:
            return {"move": numbers[typed]}
        return {"line": shorten(" ".join(typed.split()), _LONGEST_LINE)} if typed else None


@lab.command()
def meet(
    context: typer.Context,
    mediator: Annotated[bool, typer.Option(help="Have a mediator sit in.")] = False,
    policy: PolicyOption = Policy.model,
    out: Annotated[
        Path | None, typer.Option(help="Keep the run in this file, which forgetting does not reach.")
    ] = None,
) -> None:
    """Send your companion to plan a holiday with an invented stranger. You see each line first, and can change it."""
    from companion.lab.studies import own
    from companion.lab.worlds import words

    issues = words("meeting")["issues"]
    with opened(context) as companion, closing(Status()) as status:
        known = [one.words for one in companion._app.memory.beliefs.about_user() if one.holds]
        ticked = _pick("Which facts may it carry? It knows nothing else of you.", known, _MOST_FACTS) if known else []
        favourites = [(_pick(f"Your choice of {one['name']}?", one["options"]) or [0])[0] for one in issues]
        first = _pick("What matters most, and then next?", [one["name"] for one in issues], len(issues)) or []
        order, owner = list(dict.fromkeys([*first, *range(len(issues))])), _Owner(status)
        facts = [known[place] for place in ticked or ()]
        found = own.meet(
            companion, facts, favourites, order, owner, status, policy=policy.value, mediator=mediator, out=out
        )
    show("\n".join([*found["talk"][owner.shown :], f"{found['result']}."]))


@lab.command()
def interview(context: typer.Context, policy: PolicyOption = Policy.model, as_json: AsJson = False) -> None:
    """Answer some questions, and see how well a replica of you guesses. Two weeks later it asks again."""
    from companion.lab.studies.own import Interview

    def ask(question: Any) -> str | None:
        if not question.options:
            return _typed(question.text)
        picked = _pick(question.text, question.options)
        return None if picked is None else "".join(question.options[place] for place in picked)

    with opened(context) as companion, closing(Status()) as status:
        held = Interview(companion)
        held.hold(ask)
        found = held.scores(policy.value, status)
    if as_json:
        show_json(found)
        return
    show(f"Of {found['answers']} answers, a replica got this share right, from:")
    for arm, figures in found["arms"].items():
        show(f"  {_ARMS[arm]}: {figures['accuracy']:.0%} (log loss {figures['log_loss']:.2f})")
    if found["consistency"] is None:
        show("A reminder will ask you back in two weeks, to see how well you guess yourself.")
    else:
        show(f"You gave the same answer twice in {found['consistency']:.0%}.")
