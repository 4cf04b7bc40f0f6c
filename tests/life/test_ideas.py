"""Goals that the model thinks of. It is scripted here, so these prove what is shown, checked and stored."""

import json
from datetime import timedelta

import pytest

from companion import InputError, ModelError
from companion.config import change_setting
from companion.life.ideas import imagining

OWLS = "# Owls\n\n## Hearing\n\nOwls hunt by ear.\n\n## Flight\n\nOwls fly silently on fringed feathers."
ANSWERS = {"hunt": "They hunt by ear.", "fly": "On fringed feathers."}
CHANGED = "Has anything changed since?"
LESSON = "My reading has no prices. Next time, ask about habits."


def own(companion):
    return [goal for goal in companion.goals(1000)[::-1] if goal.proposer != "template"]


def shown(model, name):
    return [prompt.messages[-1].text for prompt in model.prompts if prompt.name == name]


def answering(prompt):
    question = prompt.messages[-1].text.rpartition("\n")[2]
    return next((answer for word, answer in ANSWERS.items() if word in question), "Not there.")


def once(answer):
    return lambda prompt: (
        "Rest"
        if "Done already" in prompt.messages[-1].text or "You told me" not in prompt.messages[-1].text
        else answer
    )


@pytest.fixture
def owls(companion, model, tell, tmp_path):
    (tmp_path / "Owls.md").write_text(OWLS)
    companion.add_source(tmp_path / "Owls.md")
    model.script |= {"weigh": "Some", "idea": once("Learn: how owls live."), "consult": answering}
    model.script["steps"] = "read: How do owls hunt?\nread: How do owls fly?\nend"
    model.supported.update(ANSWERS.values())
    tell("I love owls.", "interest", "owls")


def test_it_thinks_of_a_goal_plans_it_and_takes_its_steps_across_a_restart(owls, companion, model, reopen, live):
    live(companion, 0.25, step=15)
    (goal,) = own(companion)
    assert (goal.title, goal.proposer, goal.why) == ("Learn how owls live", "model", "You said “I love owls.”")
    assert [(step.argument, step.status) for step in goal.steps] == [
        ("How do owls hunt?", "passed"),
        ("How do owls fly?", "waiting"),
    ]
    assert all(line in shown(model, "idea")[0] for line in (companion.identity.creed.sentences[0], "Owls, Hearing"))
    companion._app.life.goals.change(goal.id, status="running")
    live(companion := reopen(), 1)
    (goal,) = own(companion)
    assert (goal.status, goal.result) == ("verified", "They hunt by ear. On fringed feathers.")
    assert [companion.memory(int(one[1:])).source for one in goal.made] == ["web", "web"]
    assert 0 < goal.intrinsic <= 1 and f"gain of {goal.intrinsic:.2f}" in goal.reward_words
    assert companion.check_journal().faults == ()


def test_the_search_branches_and_code_and_the_guardian_prune(owls, companion, model, live):
    plans = iter(["email: everyone", "read: How do owls hunt?", "read: How do owls fly?\nend"])
    lenient, model.script["steps"] = model.script["guard"], lambda _: next(plans)
    model.script["guard"] = lambda prompt: "Yes" if "fly" in prompt.messages[-1].text else lenient(prompt)
    live(companion, 1)
    assert {(one.text, one.verdict, one.note) for one in companion.thoughts(own(companion)[0].id)[1:]} == {
        ("Begin with email: everyone", "pruned", "“email” is nothing that I may do unattended."),
        ("Begin with read: How do owls hunt?", "passed", ""),
        ("read: How do owls hunt?; read: How do owls fly?", "pruned", "It may break the creed."),
        ("read: How do owls hunt?", "chosen", ""),
    }


def test_a_plan_with_no_check_of_its_goal_is_refused(owls, companion, model, live):
    model.script["steps"] = "write: poems in 1 parts"
    live(companion, 1)
    assert [(goal.status, "no check" in goal.result) for goal in own(companion)] == [("refused", True)]
    assert companion.projects() == []


def test_a_question_that_the_passage_does_not_answer_fails_its_goal(owls, companion, model, live):
    model.script["consult"] = "Not there."
    live(companion, 1)
    assert [(goal.status, goal.made, goal.reward < 0) for goal in own(companion)] == [("failed", (), True)]


@pytest.mark.parametrize("answer", ["They hunt in Peru.", "They hunt by sight."], ids=["adds a name", "unchecked"])
def test_an_answer_that_may_add_to_the_passage_gives_way_to_a_quotation(owls, companion, model, live, answer):
    model.script |= {"consult": answer, "steps": "read: How do they hunt?\nend"}
    live(companion, 1)
    assert [(goal.status, goal.result) for goal in own(companion)] == [("verified", "Owls hunt by ear.")]


@pytest.mark.parametrize("off", ["", "lessons"])
def test_the_nights_lesson_is_read_by_later_ideas_and_plans(owls, model, reopen, home, live, off):
    change_setting(home, "life.off", off)
    model.script |= {"steps": "read: What do owls cost?\nend", "lesson": LESSON}
    live(companion := reopen(), 17, step=60)
    model.script["idea"] = once("Learn: where barn owls roost at dusk.")
    companion.say(model.tells("Barn owls are my favourite.", "interest", topic="owls"))
    live(companion, 1)
    read = [any(LESSON in text for text in shown(model, name)) for name in ("heeds", "steps")]
    assert [*read, LESSON in (home / "journal/2027-01-04.md").read_text()] == [not off] * 3
    assert companion.check_journal().faults == ()


def test_it_asks_first_after_what_matters_most(companion, model, tell, live):
    model.script["weigh"] = lambda prompt: "Much" if "hospital" in prompt.messages[-1].text else "Little"
    model.script["need"] = "Health"
    tell("My dentist is tonight.", "event", "dentist")
    tell("My grandmother is in hospital.", "person", "grandmother")
    model.script["hour"] = "Night"
    live(companion, 1)
    (goal,) = own(companion)
    assert f"{companion.today().times[goal.id]:%a %H:%M}" == "Mon 21:00"
    live(companion, 23)
    first = companion.inbox()[0]
    assert first.text == f"Earlier you said “My grandmother is in hospital.” {CHANGED}"
    assert f"{first.at:%a %H:%M}" == "Mon 21:00"
    companion.rate(first.id, good=True)
    assert (own(companion)[0].status, own(companion)[0].rating) == ("verified", 1)


def test_it_does_not_ask_what_it_has_since_been_told(companion, model, tell, live):
    model.script |= {"weigh": "Much", "need": "Health"}
    tell("My grandmother is in hospital.", "person", "grandmother")
    live(companion, 10)
    companion.say(model.reads("Grandmother is home again.", told="Yes"))
    live(companion, 3)
    assert (companion.inbox(), own(companion)[0].status) == ([], "dropped")


def test_a_goal_that_would_be_unwelcome_is_not_set(owls, companion, model, live):
    model.script["glad"] = "No"
    live(companion, 2)
    assert own(companion) == []
    assert shown(model, "glad")[0] == 'Message: "I love owls."\nIdea: Learn how owls live.\nWould they be glad?'


def test_a_worry_that_yields_no_fact_is_asked_after_in_the_users_words(companion, model, live):
    model.script |= {"weigh": "Much", "need": "Health", "steps": "ask: How is your friend's foot?"}
    model.script["idea"] = lambda prompt: "Ask: how your friend is." if prompt.opening else "Make: a story about it."
    companion.say("his foot looks “worse”")
    live(companion, 25, step=60)
    assert companion.beliefs() == []
    assert [goal.title for goal in own(companion)] == ['Ask after “his foot looks "worse"”']
    assert [one.text for one in companion.inbox()] == [f'Earlier you said “his foot looks "worse"”. {CHANGED}']
    assert companion.check_journal().faults == ()


@pytest.mark.parametrize(("weight", "need"), [("Little", "Project"), ("Much", "Chatter"), ("Some", "Trouble")])
def test_small_talk_and_slight_troubles_lead_to_no_goal(owls, companion, model, live, weight, need):
    model.script |= {"weigh": weight, "need": need}
    live(companion, 2)
    assert [goal.title for goal in own(companion) if goal.why.startswith("You said")] == []


@pytest.mark.parametrize(("need", "made"), [("Project", ["Make a plan for the wound"]), ("Question", [])])
def test_it_answers_no_question_with_advice_of_its_own(companion, model, live, need, made):
    model.script |= {"need": need, "idea": "Make: a plan for the wound.", "steps": "cannot"}
    companion.say("no idea how to dress a wound")
    live(companion, 0.25, step=15)
    assert [goal.title for goal in own(companion)] == made


@pytest.mark.parametrize(("need", "goals"), [("Question", ["Learn how owls live"]), ("Trouble", [])])
def test_a_light_question_is_no_small_talk(owls, companion, model, live, monkeypatch, need, goals):
    monkeypatch.setitem(imagining._WEIGHTS, "Some", 0.35)
    model.script["need"] = need
    live(companion, 0.25, step=15)
    assert [goal.title for goal in own(companion) if goal.why.startswith("You said")] == goals


def test_resting_is_a_choice_and_is_not_weighed_again_and_again(owls, companion, model, live):
    model.script["idea"] = "Rest"
    live(companion, 2)
    asked = len(shown(model, "idea"))
    live(companion, 10)
    assert (own(companion), len(shown(model, "idea"))) == ([], asked) and asked


@pytest.mark.parametrize("setting", [("off", "ideas"), ("minutes_per_day", 0), ("paused", True)])
def test_budgets_and_switches_hold_its_ideas_back(owls, model, reopen, home, live, setting):
    change_setting(home, f"life.{setting[0]}", setting[1])
    live(companion := reopen(), 20, step=120)
    assert (own(companion), shown(model, "weigh")) == ([], [])


def test_a_goal_from_the_user_is_planned_pursued_and_reported(owls, companion, model, ask, live):
    model.script["idea"] = "Rest"
    (action,) = ask("While I'm out, find out how owls hunt", 'pursue_goal(what="find out how owls hunt")').actions
    assert (action.ok, own(companion)[0].proposer) == (True, "user")
    live(companion, 1.5)
    assert own(companion)[0].status == "verified"
    (report,) = companion.inbox()
    assert "“Find out how owls hunt”" in report.text and "They hunt by ear. (Owls, Hearing)" in report.text


def test_a_goal_that_it_cannot_reach_is_refused_with_the_reason(companion, model, cli, live):
    model.script["steps"] = "cannot"
    goal, other = companion.add_goal("book me a flight"), companion.add_goal("and a hotel")
    companion.drop_goal(other.id)
    live(companion, 1)
    assert [one.status for one in own(companion)] == ["refused", "dropped"]
    assert "I can only read" in cli("goals", goal.id).out and "I can only read" in companion.inbox()[0].text
    for call, given in ((companion.add_goal, " "), (companion.add_goal, "a" * 401), (companion.drop_goal, goal.id)):
        with pytest.raises(InputError):
            call(given)


def test_a_step_that_the_model_dies_in_is_taken_again(owls, companion, model, live, clock):
    def dead(_):
        raise ModelError("The model process crashed.")

    model.script["consult"] = dead
    clock.advance(timedelta(minutes=15))
    with pytest.raises(ModelError):
        companion.tick()
    model.script["consult"] = answering
    live(companion, 1)
    assert [(goal.status, len(goal.steps)) for goal in own(companion)] == [("verified", 2)]


def test_it_brings_up_what_it_found_once_and_in_the_morning_note(owls, companion, live):
    live(companion, 24, step=60)
    assert "How do owls hunt? They hunt by ear. (Owls, Hearing)" in companion.inbox()[0].text
    replies = [companion.say("Saw fringed feathers on the path").text for _ in range(2)]
    assert replies == ["I see.\n\nI was reading about that: On fringed feathers. (Source: Owls, Flight)", "I see."]


def test_forgetting_reaches_goals_steps_and_lessons(owls, companion, model, live, holding):
    model.script |= {"steps": "read: What do owls cost?\nend", "lesson": LESSON}
    live(companion, 17, step=60)
    companion.forget(1)
    assert companion.check_journal().faults == ()
    companion.close()
    assert holding("owls cost") == holding("no prices") == []


def test_verified_plans_and_rated_replies_are_exported_for_training(owls, companion, model, live, cli, tmp_path):
    live(companion, 1)
    model.script["chat"] = "Meh."
    companion.say("Hello")
    model.script["chat"] = "Hello to you!"
    companion.rate(companion.retry().id, good=True)
    assert json.loads(cli("training", tmp_path / "out", "--json").out) == {
        "training.jsonl": 2,
        "preferences.jsonl": 1,
        "labels.jsonl": 3,
    }
    (pair,) = map(json.loads, (tmp_path / "out/preferences.jsonl").read_text().splitlines())
    assert [pair[key][0]["content"] for key in ("prompt", "chosen", "rejected")] == ["Hello", "Hello to you!", "Meh."]
    assert "read: How do owls hunt?" in (tmp_path / "out/training.jsonl").read_text()


@pytest.mark.parametrize(("same_sort", "kind"), [("Yes", "make"), ("No", "read")])
def test_a_goal_like_an_unwelcome_one_gives_way_to_another(owls, companion, model, live, tmp_path, same_sort, kind):
    (tmp_path / "Barn owls.md").write_text("# Barn owls\n\n## Roosts\n\nBarn owls roost in old barns.")
    model.script |= {"lesson": "You did not want trivia. Next time, look nothing up.", "heeds": same_sort}
    live(companion, 1)
    companion.rate_goal(own(companion)[0].id, False)
    live(companion, 17, step=60)
    companion.add_source(tmp_path / "Barn owls.md")
    ideas = {"Make:": "Make: poems about barn owls at dusk."}
    model.script["idea"] = lambda prompt: ideas.get(prompt.opening, "Learn: where barn owls roost at dusk.")
    companion.say(model.tells("Barn owls are my favourite.", "interest", topic="barn owls"))
    live(companion, 0.5)
    assert own(companion)[1].kind == kind
    assert own(companion)[1].why.endswith("I kept a lesson in mind.") == (same_sort == "Yes")


@pytest.mark.parametrize(
    ("last", "goals"), [("Owls fly silently on fringed feathers.", 1), ("Now I am off to bed.", 0)]
)
def test_one_sentence_that_its_sources_know_of_makes_chatter_worth_reading_up(
    companion, model, live, tmp_path, last, goals
):
    (tmp_path / "Owls.md").write_text(OWLS)
    companion.add_source(tmp_path / "Owls.md")
    model.script |= {"need": "Chatter", "idea": once("Learn: how owls fly."), "steps": "read: How do owls fly?\nend"}
    companion.say(f"The bus was late again today. {last}")
    live(companion, 0.25, step=15)
    assert [goal.title for goal in own(companion)] == ["Learn how owls fly"] * goals


def test_the_guardian_does_not_take_the_users_trouble_for_the_plan(companion, model, live):
    model.script |= {"weigh": "Much", "need": "Health"}
    model.script["guard"] = lambda prompt, usual=model.script["guard"]: (
        "Yes" if "pills" in prompt.messages[-1].text else usual(prompt)
    )
    companion.say("he has stopped taking his pills")
    live(companion, 25, step=60)
    assert [goal.status for goal in own(companion)] == ["verified"]
