"""A world in one file: fishers share a lake, and each day take little or much.

companion lab run examples/lab/commons.py --out lake --policy scripted
"""

from companion.lab.world import Form, Run, Self

MEASURES = {"fish_left": "The fish in the lake at the end.", "greed": "The share of choices to take much."}
MECHANISMS = ("little", "much")
RULES = "You fish a lake with others. What is left in it grows by a fifth each night."
CATCH = {"little": 2, "much": 8}


class Settings(Form):
    days: int = 8
    fish: int = 100


def play(run: Run[Settings]) -> None:
    selves = {"Ada": "Careful.", "Bo": "Greedy.", "Cy": "Does as others do."}
    fishers = [run.agent(name, Self(name=name, personality=trait), RULES) for name, trait in selves.items()]
    fish, choices = run.settings.fish, []
    for day in run.turns(run.settings.days, hours=24):
        options = {key: f"Take {count} fish" for key, count in CATCH.items()}
        today = [one.decide(f"There are {fish} fish.", options, {"little": 2, "much": 1}, recall=2) for one in fishers]
        for fisher, choice in zip(fishers, today, strict=True):
            run.event(choice, f"{fisher.name} takes {choice}", fisher.name)
            fisher.observe(f"I took {choice}, and {today.count('much')} of us took much.")
            fisher.reflect(threshold=20)
        fish = round(1.2 * max(fish - sum(CATCH[choice] for choice in today), 0))
        choices += today
        run.show(f"Day {day + 1}", {"The lake": [f"{fish} fish"]})
    run.measure("fish_left", fish)
    run.measure("greed", [choice == "much" for choice in choices])
