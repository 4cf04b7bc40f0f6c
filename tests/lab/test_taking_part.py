"""The user's own meeting and replica."""

import json
from datetime import timedelta

import pytest

WISHES = "1\n2\n3\n1 2\n"
ANSWERS = "35\nLeeds\nI keep zanzibar bees.\n\nRain.\n" + "1\n" * 12


@pytest.fixture
def known(companion, tell, agents):
    tell("I get seasick.", "fact")
    tell("I am divorcing.", "fact")
    first = [belief.words for belief in companion.beliefs()].index("I get seasick.") + 1
    companion.close()
    agents.prompts.clear()
    agents.script["agent"] = lambda prompt: next(
        (f" {line[0]}" for line in prompt.messages[-1].text.splitlines() if line[3:].startswith(("Offer", "No"))),
        '"Hello."',
    )
    return f"{first}\n{WISHES}"


def test_it_carries_only_the_ticked_facts_and_its_owner_corrects_and_stops_it(known, cli, agents, home, holding):
    result = cli("lab", "meet", typed=f"{known}\nNo boats, quokka.\nstop\n")
    assert result.code == 0 and "“No boats, quokka.” [offers" in result.out and result.out.endswith("No deal.\n")
    assert "[offers the coast, five days, a hotel]" in result.out.splitlines()[0]
    seen = {prompt.name: " ".join(text for _, text in prompt.messages) for prompt in agents.prompts}
    assert [name for name, text in seen.items() if "seasick" in text] == ["agent Sprite"]
    assert not any("divorcing" in text for text in seen.values()) and "quokka" in seen["agent Boris"]
    assert holding("quokka") == []


def test_its_owner_can_choose_another_move_and_keep_a_run_that_replays(known, cli, tmp_path):
    result = cli("lab", "meet", "--out", tmp_path / "met.db", typed=f"{known}\n1\n\n")
    assert result.out.splitlines()[-1].startswith("Agreed: ") and "[accepts" in result.out
    assert cli("lab", "replay", tmp_path / "met.db").code == 0


def test_the_user_is_interviewed_and_asked_again_in_two_weeks(
    companion, reopen, cli, agents, clock, monkeypatch, holding
):
    companion.close()
    monkeypatch.setattr("companion.api.companion.SystemClock", lambda: clock)
    first = json.loads(cli("lab", "interview", "--json", typed=ANSWERS).out)
    assert (first["answers"], first["consistency"], len(first["arms"])) == (12, None, 4)
    assert any("zanzibar" in prompt.messages[0].text for prompt in agents.prompts)
    assert not any("Do you talk to strangers" in prompt.messages[0].text for prompt in agents.prompts)
    assert [one.due - clock.now() for one in reopen().reminders()] == [timedelta(days=14)]
    reopen().close()
    assert "strangers" not in cli("lab", "interview").err
    clock.advance(timedelta(days=15))
    assert json.loads(cli("lab", "interview", "--json", typed="\n" + "1\n" * 9 + "2\n" * 3).out)["consistency"] == 0.75
    assert cli("forget", "zanzibar", "--yes").code == 0 and holding("zanzibar") == []
