"""Today: reminders, lists, its plan with the reasons for it, and the messages that it has begun."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QPushButton, QWidget

from companion.api import CalendarEvent, Companion, Describe, Goal, ListItem, Memory, Reminder, Thought, Today
from companion_ui.bridge import Bridge
from companion_ui.cards import Cards, card
from companion_ui.dialogs import ask_text, tell
from companion_ui.lists import ListsPane
from companion_ui.messages import quoted, thumbs
from companion_ui.prose import Prose
from companion_ui.reminders import RemindersPane
from companion_ui.widgets import button, column, frame, label, row, when

_MOST_MESSAGES = 30
_MARKS = {"waiting": "○", "passed": "✓", "failed": "✗"}
_STATUS = {
    "planned": "Planned",
    "running": "Under way",
    "verified": "Done",
    "failed": "Failed",
    "refused": "Given up",
    "unknown": "Cut short",
}


@dataclass(frozen=True)
class _Plan:
    today: Today
    lifelong_goal: str


@dataclass(frozen=True)
class _Goal:
    goal: Goal
    creed_line: str
    notes: list[Memory]
    starts: datetime | None


Entry = str | _Plan | _Goal | Memory | list[CalendarEvent]


def _entries(companion: Companion) -> Sequence[Entry]:
    inbox = companion.inbox()[::-1][:_MOST_MESSAGES]
    today, creed = companion.today(), companion.identity.creed
    goals = [
        _Goal(
            goal,
            creed.sentences[goal.creed_line - 1],
            [companion.memory(number) for number in Describe.notes_taken(goal)],
            today.times.get(goal.id),
        )
        for goal in today.goals
    ]
    goals.sort(key=lambda one: (one.goal.status == "planned", not one.starts, one.starts or one.goal.at))
    plan = _Plan(today, creed.lifelong_goal)
    events = companion.events(today.day, today.day)
    return [*([events] if events else []), plan, *goals, *(["Inbox"] if inbox else []), *inbox]


class TodayView(Cards[Entry]):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._moods = {
            mood: button(mood.capitalize(), partial(self._feel, mood), "tab", checkable=True)
            for mood in ("calm", "stressed", "low")
        }
        asking = label("I feel", "faint", wrap=False)
        self.reminders, self.lists = RemindersPane(bridge, self.change), ListsPane(bridge, self._change_list)
        self._plans_request = 0
        heading = row(label("Today", "title", wrap=False), None, asking, *self._moods.values(), spacing=4)
        self.lay_out(heading, margin=20, lasting=[self.reminders, self.lists])
        bridge.announced.connect(self.reload)
        bridge.life_changed.connect(self.reload)
        bridge.plans_changed.connect(self._reload_plans)

    def reload(self) -> None:
        super().reload()
        self._reload_plans()

    def reader(self) -> Callable[[Companion], Sequence[Entry]]:
        return _entries

    def card(self, item: Entry) -> QWidget:
        if isinstance(item, str):
            return label(item, "heading")
        if isinstance(item, list):
            return card("In your calendar today", [], *(label(one.words) for one in item))
        if isinstance(item, _Plan):
            return self._plan(item)
        if isinstance(item, _Goal):
            return self._goal(item)
        return card(when(item.at), [], Prose(item.text, markdown=True))

    def _reload_plans(self) -> None:
        def show(plans: tuple[list[Reminder], list[ListItem]]) -> None:
            if request == self._plans_request:
                self.reminders.show_reminders(plans[0])
                self.lists.show_items(plans[1])
                # Tab would otherwise go by age, and reach a new item last.
                for first, second in pairwise([*self.reminders.findChildren(QPushButton), *self.lists.stops()]):
                    self.setTabOrder(first, second)

        if self.isVisible():
            request = self._plans_request = self._plans_request + 1
            self.run(lambda companion: (companion.reminders(), companion.list_items()), show)

    def _change_list(self, work: Callable[[Companion], object], revert: Callable[[], object]) -> None:
        def fail(cause: str) -> None:
            revert()
            self.banner.tell(cause)

        self.banner.hide()
        self.bridge.run(lambda: work(self.bridge.companion), failed=fail)

    def _feel(self, mood: str) -> None:
        self.change(lambda companion: companion.observe(emotion=mood))

    def _plan(self, plan: _Plan) -> QWidget:
        today = plan.today
        for mood, choice in self._moods.items():
            choice.setChecked(mood == today.mood)
        pause = button(
            "Resume" if today.paused else "Pause", partial(self.change, lambda c: c.pause(not today.paused)), "quiet"
        )
        state = today.resting
        if not today.paused and all(goal.status != "planned" for goal in today.goals):
            state = "It has nothing to work on yet. Tell it what you care about, or give it an errand."
        about = label(f"Towards its lifelong goal: {plan.lifelong_goal}\n{state}".strip(), "faint")
        give = button("Give it a goal…", self._give, "quiet")
        return frame("", column(row(label("Its plan", "heading", wrap=False), None, give, pause), about, spacing=2))

    def _give(self) -> None:
        hint = "By itself it can read your sources, write a story, poems, a guide or a plan, and ask you things."
        if text := ask_text(self, "What shall it work on while you are away?", hint, action="Add"):
            self.change(lambda companion: companion.add_goal(text))

    def _goal(self, item: _Goal) -> QWidget:
        goal, ended = item.goal, item.goal.ended
        state = f"{_STATUS[goal.status]} at {goal.at:%H:%M}"
        if goal.status == "planned":
            state = "Planned" if Describe.worth_doing(goal) else "Not worth doing for now"
            state += f" from {item.starts:%a %H:%M}" if item.starts else ""
        details = button(
            "Details", lambda: self.run(lambda c: c.thoughts(goal.id), partial(self._explain, item)), "quiet"
        )
        rating = (
            thumbs("goal", lambda good: self.change(lambda c: c.rate_goal(goal.id, good)), goal.rating) if ended else ()
        )
        outcome = map(quoted, item.notes) if item.notes else [Prose(goal.result)] if goal.result else []
        steps = [f"{_MARKS[step.status]} {step.tool.capitalize()} {step.argument or 'you'}" for step in goal.steps]
        body = label(goal.title, "heading"), label("\n".join([goal.why, *steps]), "faint"), *outcome
        drop = (
            [button("Drop", partial(self.change, lambda c: c.drop_goal(goal.id)), "quiet")]
            if goal.status == "planned"
            else []
        )
        return card(f"{state} · {goal.drive}", [*rating, *drop, details], *body)

    def _explain(self, item: _Goal, thoughts: list[Thought]) -> None:
        goal, depths = item.goal, dict[int | None, int]()
        lines = [f"Why: {goal.why}", f"Creed: {item.creed_line}", f"Check: {goal.test}", goal.reward_words, goal.lesson]
        lines.append("\nWhat it thought of, and the guardian's verdicts:" if thoughts else "")
        for one in thoughts:
            depths[one.number] = depths.get(one.parent, -1) + 1
            lines.append(f"{'    ' * depths[one.number]}{one.text} ({one.verdict}) {one.note}")
        tell(self, goal.title, Prose("\n".join(filter(None, lines))))
