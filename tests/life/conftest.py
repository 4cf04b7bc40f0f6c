from datetime import timedelta
from itertools import count

import pytest

THINGS = "anchor badger cellar dagger ember falcon garnet harbour island jackal kettle lantern marrow nettle".split()  # noqa: SIM905


@pytest.fixture
def live(clock):
    def for_hours(companion, hours, step=30):
        for _ in range(int(hours * 60 / step)):
            clock.advance(timedelta(minutes=step))
            companion.tick()

    return for_hours


@pytest.fixture
def author(model):
    """Every proposal and part is about a thing of its own."""
    numbers = count()

    def write(prompt):
        thing = THINGS[next(numbers) % len(THINGS)]
        if prompt.opening.startswith("Title"):
            return f"{prompt.opening}The Ferry"
        return f"{prompt.opening}Then {f'{thing} ' * 15}and Orla." if prompt.opening else f"A {thing} turns up."

    model.script["work"] = write
    return write
