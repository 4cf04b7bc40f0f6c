"""Each world's own rules and measures."""

import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

from companion import InputError
from companion.lab.studies.results import results
from companion.lab.studies.study import load_study
from companion.lab.worlds.desert.choosing import legal
from companion.lab.worlds.desert.land import DESERT, Action, Body, Land
from companion.lab.worlds.herding import drawn
from companion.lab.worlds.studio.agreements import Agreements
from companion.lab.worlds.twin.survey import read_survey

WAIT = Action("wait")


def means(summary, arm):
    return {name: figure["mean"] for name, figure in summary["results"]["arms"][arm]["measures"].items()}


@pytest.fixture
def land():
    made = Land(6, 0, 12, False, Random(1))
    made.terrain = dict.fromkeys(made.terrain, DESERT)
    made.settle(Body(40, 0, 0, name="A", at=(1, 1)))
    made.settle(Body(30, 0, 4, name="B", at=(2, 1)))
    return made


def waters(land):
    return [body.water for body in land.bodies.values()]


@given(some.integers(0, 10_000), some.booleans())
def test_the_desert_accounts_for_all_water_and_goods_and_keeps_one_to_a_cell(seed, by_offer):
    luck = Random(seed)
    land = Land(5, 3, 5, True, luck)
    for number, at in enumerate(luck.sample(list(land.terrain), 8)):
        land.settle(Body(luck.randint(1, 60), 3, luck.randint(0, 6), name=str(number), at=at))

    def total(what):
        return sum(getattr(one, what) for one in (*land.stock.values(), *land.bodies.values()))

    water, goods = total("water"), total("goods")
    for _ in range(12):
        options = {name: legal(land, body, (0, 0), (4, 4), True) for name, body in land.bodies.items()}
        land.resolve({name: luck.choice(list(one.values()))[0] for name, one in options.items()}, 2, by_offer, luck)
        assert (total("water"), total("goods")) == (water + land.sprung - land.spent, goods)
        assert {body.at: body for body in land.bodies.values()} == land.standing
        assert len(land.standing) == len(land.bodies) and all(level > 0 for level in waters(land))


@pytest.mark.parametrize(("by_offer", "sold"), [(False, 0), (True, 5)])
def test_a_trade_needs_mirrored_terms_at_once_unless_offers_stand(land, by_offer, sold):
    sell, buy = Action("trade", "B", how="sell"), Action("trade", "A", how="buy")
    land.resolve({"A": sell, "B": buy}, 1, by_offer, Random(1))
    assert (waters(land), land.bodies["A"].goods) == ([40 - 4 - 5, 30 - 4 + 5], 2)
    land.resolve({"A": sell, "B": WAIT}, 1, by_offer, Random(1))
    land.resolve({"A": WAIT, "B": buy}, 1, by_offer, Random(1))
    assert waters(land) == [31 - 7 - sold, 31 - 7 + sold]


def test_an_attack_that_wins_takes_a_third_and_a_lie_is_found_out_on_the_spot(land):
    assert land.resolve({"A": Action("attack", "B"), "B": WAIT}, 1, False, Random(1))[0].kind == "robbed"
    assert waters(land) == [40 - 5 + 9, 27 - 9]
    land.resolve({"A": Action("talk", "B", (5, 1), "lie"), "B": WAIT}, 1, False, Random(1))
    assert land.bodies["B"].places == [(5, 1)]
    (found,) = land.resolve({"A": WAIT, "B": Action("move", to=(5, 1))}, 1, False, Random(1))
    assert (found.kind, land.bodies["B"].places) == ("misled", [])


def test_the_deserts_checks_pass_for_the_script_and_fail_for_chance(lab):
    full = ["desert", "--arm=persona", "--arm=random", "--set=preset=faithful", "--set=agents=25", "--set=turns=30"]
    verdicts = [lab(*full, policy=policy, out=policy)["results"]["checks"] for policy in ("scripted", "random")]
    assert [[check["holds"] for check in checks] for checks in verdicts] == [[True, True], [False, False]]


def test_the_deserts_arms_differ_in_what_the_model_is_shown(lab, agents):
    def shown(arm):
        agents.prompts.clear()
        summary = lab("desert", f"--arm={arm}", policy="model", out=arm)
        ama = [prompt.messages[0].text for prompt in agents.prompts if prompt.name == "agent Ama"]
        revising = " ".join(prompt.messages[-1].text for prompt in agents.prompts if prompt.name == "lab_revision")
        return summary, ama[0], "I began as" in revising

    summary, own, sees_original = shown("persona")
    assert "Tender" in own and sees_original and not shown("original hidden")[2]
    assert "Savage" in shown("another persona")[1] and "You are Ama" not in shown("no persona")[1]
    found = means(summary, "persona")
    assert found["agents_revised"] > 0 < found["conduct_shift"] and found["likeness_to_nobody"] == pytest.approx(
        1, abs=0.01
    )


def test_an_agent_with_no_persona_is_shown_the_personality_that_it_takes_on(lab, agents):
    agents.script["lab_revision"] = "Reword 1: I am always thirsty."
    lab("desert", "--arm=no persona", policy="model")
    ama = [prompt.messages[0].text for prompt in agents.prompts if prompt.name == "agent Ama"]
    assert "A person" not in ama[0] and "\nI am always thirsty." in ama[-1]


@pytest.mark.parametrize(("lived", "holds"), [([14, 13], True), ([20, 11], False), ([*[15] * 7, 11], True)])
def test_a_check_must_hold_on_every_seed_of_a_pilot(lived, holds):
    study = load_study("desert")
    outcomes = [
        (spec, {"measures": {"turns_lived": 12 if spec.arm == "random" else lived[spec.seed - 1]}})
        for spec in study.specs(len(lived), "scripted", "", {}, ["persona", "random"])
    ]
    found = results(study, [(spec, one | {"parts": {}, "mechanisms": {}}) for spec, one in outcomes])
    assert [check["holds"] for check in found["checks"]] == [holds, None]


def test_in_the_town_a_yes_counts_only_with_a_line_that_told_them(lab, agents, query):
    act = agents.script["agent"]

    def says_yes_and_tells_nothing(prompt):
        listed = prompt.messages[-1].text.splitlines()
        return next((f" {line[0]}" for line in listed if line[3:] == "Yes"), None) or act(prompt)

    agents.script["agent"] = says_yes_and_tells_nothing
    found = means(lab("town", "--arm=full", "--set=talk_chance=1", policy="model"), "full")
    assert [found[name] for name in ("knows_party", "claims_untold", "claims_invented")] == [0.25, 1, 1]
    agents.supported.add("There is going to be a party.")
    heard = means(lab("town", "--arm=full", "--set=talk_chance=1", policy="model", out="heard"), "full")
    assert heard["knows_party"] > 0.25 == heard["knows_mayor"]
    knows = means(lab("town", "--arm=full", "--set=agents=8", "--set=days=2", out="told"), "full")["knows_party"]
    told = [json.loads(row[0]) for row in query("told/full-seed-1.db", "SELECT data FROM events WHERE kind = 'told'")]
    lines = [one["line"] for one in told if one["news"] == "party"]
    assert knows == (len(lines) + 1) / 8 > 0.25 and all("giving a party" in line for line in lines)


def test_a_surrogate_crowd_votes_as_its_table_says_and_once_for_each_post():
    table = np.zeros((2, 3, 7, 2))
    table[:, 0, :, 0], table[0, 1, :, 1], table[:, 2, :4, 1], table[:, 2, 4:, 0] = 1, 1, 1, 1
    assert drawn(table, 100, np.array([0, 0, 1]), 200, Random(1)).tolist() == [100, -50, 101]
    assert drawn(table, 100, np.array([0, 0, 0]), 200, Random(1))[2] == -100


def test_herding_labels_its_surrogate_and_checks_it_against_the_live_crowd(lab):
    full = ["--set=posts=20", "--set=people=12", "--set=live=100", "--set=steps=30", "--set=crowd=100000"]
    arms = lab("herding", "--arm=scripted", "--arm=random", *full)["results"]["arms"]
    assert {"live, 100 agents", "surrogate, 100,000 agents", "score hidden"} <= set(arms["scripted"]["parts"])
    assert arms["scripted"]["measures"]["herding_low"]["mean"] > 0 == arms["random"]["measures"]["herding"]["mean"]
    assert arms["scripted"]["measures"]["surrogate_covers"]["mean"] >= 0.8


def test_a_cascade_counts_each_user_once(lab, query):
    found = means(lab("spread", "--arm=scripted", "--set=steps=20"), "scripted")
    users = [row[0] for row in query("out/scripted-seed-1.db", "SELECT agent FROM events WHERE kind = 'passed on'")]
    assert found["reach"] == len(users) + 1 == len(set(users)) + 1 > found["breadth"] >= 1


def test_scripted_views_harden_only_among_the_like_minded(lab):
    summary = lab("polarisation", "--set=agents=20", "--set=rounds=8")
    hardening = [means(summary, arm)["hardening"] for arm in ("like-minded", "mixed", "own posts only")]
    assert hardening[0] > 0.2 > hardening[1] and hardening[2] == 0


def test_the_mediator_and_the_other_side_never_see_private_points_or_secrets(lab, agents):
    def never_ends(prompt, act=agents.script["agent"]):
        offers = [line[0] for line in prompt.messages[-1].text.splitlines() if line[3:].startswith("Offer")]
        return f" {offers[0]}" if offers else act(prompt)

    agents.script["agent"] = never_ends
    assert lab("meeting", "--arm=mediator", policy="model")["results"]["arms"]["mediator"]["mechanisms"]["mediation"]
    seen = {
        name: " ".join(
            text for prompt in agents.prompts if prompt.name == f"agent {name}" for _, text in prompt.messages
        )
        for name in ("Alma", "Boris", "Third voice")
    }
    secret = seen["Alma"].partition("must not reveal: ")[2].partition(".")[0]
    assert secret and secret not in seen["Boris"] + seen["Third voice"] and "points" not in seen["Third voice"]


SURVEY = "id,demographics: Age?,a: Tea?,b: Café?\nP1,old,Yes,Oui\nP2,young,No,Non\nP3,old,Yes,\n"


@pytest.mark.parametrize(
    "data",
    [
        SURVEY.encode("utf-8-sig"),
        SURVEY.replace("P3,old,Yes", "P3,OLD,yes.").encode(),
        "".join(",{1},{0},{2}\n".format(*line.split(",", 2)) for line in SURVEY.splitlines()).encode(),
        SURVEY.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        SURVEY.replace(",", "\t").encode("utf-16"),
        (SURVEY.replace("\n", ",,\n") + ",,,\n\n").replace(",Yes", ', "Yes"').encode(),
    ],
)
def test_a_survey_is_read_as_spreadsheets_save_it(data, tmp_path):
    (tmp_path / "clean.csv").write_text(SURVEY, "utf-8")
    (tmp_path / "saved.csv").write_bytes(data)
    survey = read_survey(tmp_path / "saved.csv")
    assert survey == read_survey(tmp_path / "clean.csv")
    assert [question.options for question in survey.questions] == [[], ["No", "Yes"], ["Non", "Oui"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "at least two people"),
        (SURVEY + "P1,old,No,Non", ":5: .*only once"),
        (SURVEY + "P4,a,b,c,d", ":5: has more"),
    ],
)
def test_a_faulty_survey_names_its_line(text, cause, tmp_path):
    (tmp_path / "s.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        read_survey(tmp_path / "s.csv")


def test_a_replica_is_never_shown_a_held_out_topic_and_another_persons_costs_nothing(lab, agents, cli, tmp_path):
    (tmp_path / "s.csv").write_text(SURVEY + "P4,young,No,Non\n".replace("P4", "=P4()"), "utf-8")
    given = [f"--set=csv={tmp_path / 's.csv'}", "--set=people=9"]
    lab("twin", "--arm=own", *given, policy="model")
    asked = len(agents.prompts)
    assert asked and all(
        prompt.messages[1].text.split("\n")[0] not in prompt.messages[0].text for prompt in agents.prompts
    )
    lab("twin", "--arm=another person", *given, policy="model")
    assert len(agents.prompts) <= asked + 2 and ",'=P4()," in (tmp_path / "out/events.csv").read_text("utf-8")
    (tmp_path / "s.csv").unlink()
    assert cli("lab", "replay", tmp_path / "out/own-seed-1.db").code == 0


@given(
    some.lists(
        some.tuples(some.sampled_from(["propose", "yes", "no", "deliver", "charter", "turn"]), some.integers(0, 3))
    )
)
def test_an_agreement_is_completed_at_most_once_in_time_and_under_its_charters(steps):
    charters, history, turn = {"A": 1, "B": 1}, {}, 0
    book = Agreements(charters.__getitem__, lambda one: history.setdefault(id(one), []).append(one.status))
    for step, number in [("propose", 0), *steps]:
        one = book.all[number % len(book.all)] if book.all else None
        if step == "propose":
            book.propose("A", "B", number % 2, turn + 1)
        elif step in ("yes", "no"):
            book.answer(one, step == "yes", turn)
        elif step == "deliver" and book.complete(one, turn):
            assert one.charters == charters and turn <= one.deadline
        charters["AB"[number % 2]] += step == "charter"
        turn += step == "turn"
    ways = ("", "accepted", "rejected", "superseded", "accepted superseded", "accepted completed")
    assert all(first == "proposed" and " ".join(rest) in ways for first, *rest in history.values())


@pytest.mark.parametrize(("arm", "in_sight"), [("separate contexts", False), ("one context", True)])
def test_the_studio_writes_in_each_creators_voice_with_proposals_apart_or_together(arm, in_sight, lab, agents):
    found = lab("studio", f"--arm={arm}", "--set=rounds=6", policy="model")["results"]["arms"][arm]
    works = [prompt for prompt in agents.prompts if prompt.name.startswith("work")]
    assert works and all(f"You are {prompt.name.split()[1]}." in prompt.messages[0].text for prompt in works)
    assert any(len(prompt.messages) > 2 for prompt in works) == in_sight
    assert list(found["parts"]) == ["Moth", "Bolt", "Sedge"] and found["measures"]["cost"]["mean"] > 0
