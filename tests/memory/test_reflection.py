import threading
from datetime import timedelta

import pytest

from companion.config import change_setting

ROWING = ["I love rowing with my friend on Sundays.", "I went rowing with my club again.", "My rowing is improving."]


@pytest.fixture
def rower(model, reopen, home):
    change_setting(home, "memory.reflection_threshold", 8)
    model.script |= {"insight": "They are keen on rowing.", "support": "Yes"}
    companion = reopen()
    for text in ROWING:
        companion.remember(text)
    return companion


def test_an_insight_cites_its_evidence_and_is_drawn_once(rower, model, home):
    rower.tick()
    calls = len(model.prompts)
    rower.tick()
    (insight,) = rower.memories("insights")
    assert [memory.text for memory in rower.sources(insight.id)] == ROWING
    assert len(model.prompts) == calls
    assert all(prompt.background for prompt in model.prompts)
    assert "They are keen on rowing." in (home / "journal/2027-01-04.md").read_text()


def test_only_what_bears_on_the_claim_is_cited(rower, model):
    model.script["support"] = lambda prompt: "No" if "club" in prompt.messages[-1].text else "Yes"
    rower.tick()
    assert [memory.text for memory in rower.sources(rower.memories("insights")[0].id)] == ROWING[::2]


def test_insights_build_on_insights(rower, model):
    rower.tick()
    model.script["insight"] = "They have made a sport the centre of life."
    rower.remember(model.tells("I moved house, as my wife is keen on rowing.", "home"))
    rower.tick()
    newer, older = rower.memories("insights")
    assert older in rower.sources(newer.id)


@pytest.mark.parametrize(
    "script", [{"support": "No"}, {"insight": "They row for Oxford."}, {"insight": "They row 5 km."}]
)
def test_an_unsupported_insight_is_dropped(rower, model, script):
    model.script |= script
    rower.tick()
    assert any(prompt.name == "insight" for prompt in model.prompts)
    assert not rower.memories("insights")


def test_imports_and_quiet_days_cause_no_model_call(companion, model, tmp_path, clock):
    for number in range(40):
        (tmp_path / f"{number}.md").write_text(f"My sister got married in Porto in {1980 + number}.")
    companion.import_from(tmp_path)
    for _ in range(48):
        clock.advance(timedelta(minutes=30))
        companion.tick()
    assert not model.prompts
    assert not model.loaded


def during_reflection(companion, model, interruption):
    reached, go_on = threading.Event(), threading.Event()

    def slow(_):
        reached.set()
        assert go_on.wait(60)
        return "They are keen on rowing."

    model.script["insight"] = slow
    ticking = threading.Thread(target=companion.tick)
    ticking.start()
    assert reached.wait(60)
    interruption()
    go_on.set()
    ticking.join()


def test_the_user_is_answered_during_a_reflection_which_then_ends_once(rower, model):
    during_reflection(rower, model, lambda: rower.say("Hello"))
    rower.tick()
    assert len(rower.history()) == 2
    assert len(rower.memories("insights")) == 1


def test_forgetting_during_a_reflection_leaves_nothing_after_a_restart(rower, model, reopen, holding):
    during_reflection(rower, model, lambda: rower.forget("rowing"))
    restarted = reopen()
    restarted.tick()
    restarted.close()
    assert not holding("rowing")
