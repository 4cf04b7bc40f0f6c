"""Faults between a task's start and its result. None may get an invalid part into the canon, or one in twice."""

from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion.memory.projects.records import Projects
from companion.memory.projects.tasks import LEASE, Tasks


class Desk:
    def __init__(self, companion, clock):
        self.clock, self.projects = clock, Projects(companion._app.store)
        self.tasks = Tasks(self.projects)
        self.number = self.projects.start("Fog", "story", "Fog", 0, "user", clock.now())
        self.tasks.write_in(self.number, "Once.", clock.now())

    @property
    def project(self):
        return self.projects.get(self.number)

    def begin(self):
        task = self.tasks.open(self.number, self.clock.now())
        return task, self.tasks.propose(task, "Then this.", self.clock.now(), chosen=True).id

    def deliver(self, task, proposal):
        return self.tasks.deliver(task, f"Result {task.id}.", proposal, self.clock.now())

    def edit(self):
        self.tasks.edit(self.project.accepted[0], "Twice.", self.clock.now())


@pytest.fixture
def desk(companion, clock):
    return Desk(companion, clock)


def test_a_result_after_its_input_changed_stays_an_attempt(desk):
    begun = desk.begin()
    desk.edit()
    assert (desk.deliver(*begun).status, desk.project.canon) == ("attempt", ["Twice."])


def test_after_a_restart_the_outcome_is_unknown_and_only_the_new_attempt_counts(desk, reopen):
    lost, store = desk.begin(), reopen()._app.store
    desk.projects = Projects(store)
    desk.tasks = Tasks(desk.projects)
    assert store.tuples("SELECT attempt, status FROM project_tasks") == [(1, "unknown")]
    assert [desk.deliver(*begun).status for begun in (lost, desk.begin())] == ["attempt", "canon"]
    assert store.tuples("SELECT attempt, status FROM project_tasks") == [(1, "unknown"), (2, "done")]


def test_a_repeated_callback_has_one_effect(desk):
    begun = desk.begin()
    assert desk.deliver(*begun) == desk.deliver(*begun)
    assert (len(desk.project.canon), desk.project.drafts) == (2, [])


def test_a_result_after_its_lease_stays_an_attempt(desk, clock):
    begun = desk.begin()
    clock.advance(LEASE + timedelta(seconds=1))
    assert (desk.deliver(*begun).status, desk.project.canon) == ("attempt", ["Once."])


def test_a_result_from_an_old_proposal_stays_an_attempt(desk):
    _, old = desk.begin()
    desk.edit()
    task, _ = desk.begin()
    assert (desk.projects.piece(old).status, desk.deliver(task, old).status) == ("void", "attempt")


MOVES = st.tuples(
    st.sampled_from(["begin", "begin", "deliver", "deliver", "edit", "restart", "wait"]), *[st.integers(0, 2)] * 2
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(MOVES, max_size=14))
def test_in_any_order_a_result_is_accepted_just_when_nothing_came_between(companion, clock, moves):
    desk, begun, valid, expected = Desk(companion, clock), [], None, []
    for move, which, whose in moves:
        if move == "begin":
            begun.append(desk.begin())
            valid = begun[-1][0]
        elif move == "deliver" and begun:
            task, (proposer, proposal) = begun[-1 - which % len(begun)][0], begun[-1 - whose % len(begun)]
            desk.deliver(task, proposal)
            expected += [f"Result {task.id}."] * (task == valid and proposer.inputs == task.inputs)
            valid = None if task == valid else valid
        elif move != "deliver":
            {"edit": desk.edit, "restart": desk.tasks.recover, "wait": lambda: clock.advance(2 * LEASE)}[move]()
            valid = None
    assert desk.project.canon[1:] == expected
