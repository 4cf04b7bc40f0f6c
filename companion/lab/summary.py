"""What happened in a simulation, counted from its home's records. docs/simulation.md lists the keys."""

import math
from dataclasses import asdict
from datetime import datetime
from itertools import groupby
from statistics import mean
from typing import Any

from companion.api import Companion
from companion.browser.site.tasks import TIERS, tier_of
from companion.config import load_settings
from companion.lab.scenario import STEP, Scenario, moments
from companion.memory.goals import DRIVES

PERIOD_HOURS = 6
ORIGINS = ("user", *dict.fromkeys(DRIVES.values()))


def summarise(companion: Companion, scenario: Scenario) -> dict[str, Any]:
    def hour(at: datetime) -> float:
        return round((at.timestamp() - scenario.begins.timestamp()) / 3600, 2)

    count = math.ceil(scenario.hours / PERIOD_HOURS)
    periods: list[dict[str, Any]] = [
        {
            "from_hour": PERIOD_HOURS * n,
            "tasks": dict.fromkeys(ORIGINS, 0),
            "first_attempts": {t: [0, 0] for t in TIERS},
        }
        for n in range(count)
    ]

    def period(at: datetime) -> dict[str, Any]:
        return periods[min(int(hour(at) // PERIOD_HOURS), count - 1)]

    goals = sorted((g for g in companion.goals(1 << 30) if g.status != "dropped"), key=lambda goal: hour(goal.at))
    for goal in goals:
        period(goal.at)["tasks"][goal.drive] += goal.ended
    calls: dict[str, list[int]] = {}
    for attempt in companion.attempts(1 << 30)[::-1]:
        if attempt.task and attempt.way != "practice":
            period(attempt.at)["tasks"]["user"] += attempt.goal_id is None
            tally = period(attempt.at)["first_attempts"][tier_of(attempt.task)]
            tally[:] = tally[0] + attempt.succeeded, tally[1] + 1
            calls.setdefault(attempt.task, []).append(attempt.model_calls)
    repeats = range(max(map(len, calls.values()), default=0))
    idle = []
    for away, run in groupby(moments(scenario), key=lambda moment: moment.idle_minutes >= 5):
        hours = [moment.number * STEP.total_seconds() / 3600 for moment in run]
        if away and (end := hours[-1] + STEP.total_seconds() / 3600) - hours[0] >= 1:
            done = [goal for goal in goals if goal.status == "verified" and hours[0] <= hour(goal.at) < end]
            facts = {"verified": len(done), "kinds": sorted({goal.kind for goal in done})}
            duplicates = len(done) - len({(goal.title, goal.why) for goal in done})
            idle.append({"from_hour": round(hours[0], 2), "to_hour": round(end, 2), "duplicates": duplicates} | facts)
    keys = (
        "id",
        "proposer",
        "drive",
        "kind",
        "title",
        "why",
        "status",
        "result",
        "beta",
        "predicted",
        "reward",
        "reward_words",
    )
    own = [one for one in companion.character.revisions() if one.author == "reflection"]
    return {
        "model": load_settings(companion.home).model.name,
        "seed": scenario.seed,
        "hours": scenario.hours,
        "periods": periods,
        "model_calls_by_repeat": [round(mean(one[n] for one in calls.values() if one[n:]), 2) for n in repeats],
        "idle_stretches": idle,
        "goals": [{"hour": hour(goal.at)} | {key: getattr(goal, key) for key in keys} for goal in goals],
        "messages_started": len(companion.inbox()),
        "insights": len(companion.memories("insights", 1 << 30)),
        "revisions": len(companion.character.revisions()),
        "first_revision_hour": hour(own[0].at) if own else None,
        "importance": sum(one.importance for one in companion.history(1 << 30) if one.voice == "user"),
        "projects": [
            {"title": one.title, "started_by": one.started_by, "parts": len(one.canon)} for one in companion.projects()
        ],
        "drift": next((one.behaviour for one in reversed(companion.character.snapshots())), None),
        "journal": asdict(companion.check_journal()),
    }
