import json
import threading
from datetime import timedelta
from itertools import pairwise

import pytest

from companion import InputError, ModelError
from companion.config import change_setting
from companion.events import Notice
from companion.life import restraint


def live(companion, clock, hours, step=15):
    for _ in range(int(hours * 60 / step)):
        clock.advance(timedelta(minutes=step))
        companion.tick()


def goals(companion, kind):
    return [goal for goal in companion.goals(1000)[::-1] if goal.kind == kind]


def started(companion, origin):
    return [message for message in companion.inbox() if message.origin == origin]


def feed(home, clock, **state):
    with (home / "feed.jsonl").open("a") as file:
        file.write(json.dumps({"timestamp": clock.now().isoformat(), **state}) + "\n")


def stress(companion, home, clock, minutes):
    for _ in range(minutes // 5):
        clock.advance(timedelta(minutes=5))
        feed(home, clock, emotion="stressed", idle_minutes=0)
        companion.tick()


def fail_at(companion, task):
    with companion.browser() as browser:
        assert not browser.do(*browser.start_task(task, 1), budget=1).succeeded


def test_with_nothing_due_it_sends_nothing_and_asks_the_model_nothing(companion, model, encoder, clock):
    live(companion, clock, 48, step=60)
    assert (companion.inbox(), companion.goals(), model.prompts, model.loaded) == ([], [], [], False)
    assert not encoder.loaded


def test_it_reads_about_an_interest_once_and_notes_the_source(companion, tell, clock, home):
    tell("I love chess. I hate running.", "interest", "chess", quote="I love chess.")
    companion.tick()
    assert [(goal.title, goal.status) for goal in companion.today().goals] == [("Read about “Chess”", "planned")]
    live(companion, clock, 1)
    tell("I really love chess!", "interest", "chess")
    live(companion, clock, 1)
    (goal,) = goals(companion, "read")
    notes = [companion.memory(int(made[1:])) for made in goal.made]
    assert (goal.status, {note.source for note in notes}) == ("verified", {"web"})
    assert {note.origin for note in notes} == {"http://home.localhost/library/chess"}
    assert companion.identity.creed.sentences[goal.creed_line - 1] in goal.reward_words
    assert [thought.verdict for thought in companion.thoughts(goal.id)] == ["passed", "passed", "chosen"]
    assert notes[0].text[:30] in (home / "journal/2027-01-04.md").read_text()


def test_on_an_allowed_site_it_follows_a_link_and_sends_nothing(companion, tell, clock, server):
    page = "<title>Origami</title><article><p>Origami is the art of folding paper without cutting it at all.</p>"
    site = server({"/": '<a href="/paper">Origami</a><a href="/other">Knots</a>', "/paper": page})
    companion.allow_site(site.url)
    tell("I love origami.", "interest", "origami")
    live(companion, clock, 0.5)
    (goal,) = goals(companion, "read")
    assert "folding paper" in companion.memory(int(goal.made[0][1:])).text
    assert {path for _, path, _ in site.requests if "favicon" not in path} == {"/", "/paper"}


def test_a_failure_becomes_a_remedial_goal_and_then_a_capability(companion, clock, home):
    fail_at(companion, "sign-in")
    assert (companion.capabilities(), companion.skills()) == ([], [])
    live(companion, clock, 1)
    (goal,) = goals(companion, "practise")
    assert (goal.title, goal.status, goal.because) == ("Practise signing in", "verified", ("a1",))
    assert [(one.name, one.passes, len(one.evidence)) for one in companion.capabilities()] == [("Signing in", 3, 4)]
    assert "3 of 4" in (home / "journal/capabilities.md").read_text()
    assert (home / f"journal/skills/{companion.skills()[0].id}.md").exists()
    companion.delete_skill(companion.skills()[0].id)
    companion.tick()
    assert (companion.check_journal().faults, list((home / "journal/skills").iterdir())) == ((), [])


def test_a_goal_that_fails_is_tried_another_way_after_the_critique(companion, clock, home, monkeypatch):
    from companion.life import mastery
    from companion.life.drive import Done

    monkeypatch.setattr(mastery, "put_to_test", lambda *_: Done(False, "No luck."))
    fail_at(companion, "sign-in")
    live(companion, clock, 14)
    assert len(goals(companion, "practise")) == 1
    live(companion, clock, 2)
    first, second = goals(companion, "practise")
    assert ("briefly" in first.plan, "at length" in second.plan) == (True, True)
    assert "expect less of practice" in first.lesson
    assert second.predicted < first.predicted
    assert "Practise signing in" in (home / "journal/2027-01-04.md").read_text().split("try tomorrow")[1]


def test_it_asks_once_how_something_went_and_knows_what_the_answer_is_about(companion, tell, model, clock):
    tell("I have my viva on Wednesday.", "event", "viva")
    live(companion, clock, 57, step=60)
    assert started(companion, "follow up") == []
    live(companion, clock, 1)
    (asked,) = started(companion, "follow up")
    assert asked.text == "On Monday you said “I have my viva on Wednesday.” How did Wednesday go?"
    companion.say("Fine, thanks")
    assert "How did Wednesday go?" in model.last_turn
    live(companion, clock, 72, step=120)
    assert len(started(companion, "follow up")) == 1


def test_a_follow_up_quotes_the_whole_message_and_says_which_day_tomorrow_was(companion, model, clock):
    companion.say(model.tells("I have my viva tomorrow. Four years of work!", "event", quote="viva tomorrow"))
    live(companion, clock, 36, step=120)
    (asked,) = started(companion, "follow up")
    assert asked.text == "On Monday you said “I have my viva tomorrow. Four years of work!” How did Tuesday go?"


@pytest.mark.parametrize(("hours", "later"), [(30, "My viva went well."), (2, "The viva has been cancelled.")])
def test_it_does_not_ask_about_what_it_has_been_told(companion, tell, model, clock, hours, later):
    tell("I have my viva tomorrow.", "event", "viva")
    clock.advance(timedelta(hours=hours))
    model.reads("My viva went well.", told="Yes")
    tell(later, "event" if hours == 2 else "passing", "viva", outdating="I have my viva tomorrow.")
    live(companion, clock, 48, step=120)
    assert started(companion, "follow up") == []


def test_the_model_says_whether_it_has_been_told_whatever_the_words(companion, tell, model, clock):
    model.script["told"] = lambda prompt: "Yes" if "doctor" in prompt.messages[-1].text else "No"
    tell("I have my viva tomorrow.", "event", "viva")
    clock.advance(timedelta(hours=30))
    companion.say("Call me doctor!")
    live(companion, clock, 48, step=120)
    assert started(companion, "follow up") == []
    assert len([prompt for prompt in model.prompts if prompt.name == "told"]) == 1


def test_it_does_not_ask_after_a_chore(companion, tell, model, clock):
    model.script["weigh"] = "Little"
    tell("The bins go out tomorrow.", "event", "bins")
    live(companion, clock, 72, step=120)
    assert started(companion, "follow up") == []


@pytest.mark.parametrize(("liked", "offers"), [(False, 1), (True, 2)])
def test_breathing_is_offered_again_that_week_only_if_it_was_liked(companion, clock, home, liked, offers):
    stress(companion, home, clock, 60)
    if liked:
        companion.rate(companion.inbox()[0].id, good=True)
    companion.say("Thanks.")
    clock.advance(timedelta(days=2))
    stress(companion, home, clock, 60)
    assert len(started(companion, "breathe")) == offers


def test_the_breathing_exercise_comes_after_45_minutes_of_stress_once(companion, clock, home):
    calm = companion.today().beta
    stress(companion, home, clock, 45)
    assert companion.inbox() == []
    stress(companion, home, clock, 60)
    (offer,) = companion.inbox()
    assert (f"{offer.at:%H:%M}", "home.localhost/breathe" in offer.text) == ("09:50", True)
    caring = companion.today().beta
    clock.advance(timedelta(hours=6))
    assert calm < companion.today().beta < 0.4 < 0.8 < caring


def test_beta_changes_which_goal_comes_first(companion, tell, model, clock):
    tell("I love chess.", "interest", "chess")
    fail_at(companion, "sign-in")
    companion.observe(idle_minutes=0)
    companion.tick()
    in_calm = [goal.kind for goal in companion.today().goals]
    companion.say(model.reads("I feel so lonely.", moods="Low"))
    companion.tick()
    clock.advance(timedelta(minutes=9))
    companion.say("Hm.")
    clock.advance(timedelta(minutes=9))
    companion.tick()
    assert (in_calm, [goal.kind for goal in companion.today().goals]) == (["read", "practise"], ["practise", "read"])


def test_thumbs_down_teach_it_to_stop(companion, tell, clock):
    tell("I love chess.", "interest", "chess")
    tell("I love coffee.", "interest", "coffee")
    tell("I love photography.", "interest", "photography")
    for _ in range(2):
        live(companion, clock, 0.25)
        done = [goal for goal in goals(companion, "read") if goal.status == "verified" and not goal.rating]
        companion.rate_goal(done[0].id, good=False)
    assert "unwelcome" in companion.goals()[-1].reward_words or "unwelcome" in companion.goals()[0].reward_words
    companion.tick()
    last = next(goal for goal in companion.today().goals if goal.status == "planned")
    assert last.predicted < done[0].predicted
    with pytest.raises(InputError, match="nothing to rate"):
        companion.rate_goal(last.id, good=True)


@pytest.mark.parametrize("setting", [("paused", True), ("minutes_per_day", 0), "battery", "typing"])
def test_it_holds_back_its_own_work(companion, tell, model, clock, home, monkeypatch, setting):
    tell("I love chess.", "interest", "chess")
    if setting == "battery":
        monkeypatch.setattr(restraint, "on_battery", lambda: True)
    elif setting != "typing":
        change_setting(home, f"life.{setting[0]}", setting[1])
    for _ in range(8):
        clock.advance(timedelta(minutes=15))
        companion.observe(idle_minutes=0 if setting == "typing" else None)
        companion.tick()
    assert {prompt.name for prompt in model.prompts} == {"chat", "meant", "read", "topic"}
    assert companion.today().resting


def test_quiet_hours_hold_a_message_until_morning_but_not_a_reminder(companion, tell, model, clock):
    model.script["hour"] = "Night"
    tell("I have a dinner party tonight.", "event", "party")
    companion.say(model.reminder("at 11:30pm", "lock up"))
    live(companion, clock, 24)
    assert [(f"{one.at:%H:%M}", one.origin) for one in companion.inbox()] == [
        ("23:30", "reminder"),
        ("08:00", "follow up"),
    ]


def test_messages_are_capped_and_back_off_when_ignored(companion, tell, clock, home):
    change_setting(home, "life.messages_per_day", 2)
    for number, what in enumerate(["viva", "audition", "scan", "match", "wedding"]):
        tell(f"My {what} is {'tomorrow' if number else 'on Tuesday'}.", "event", what)
    clock.advance(timedelta(hours=34))
    live(companion, clock, 96, step=30)
    times = [message.at for message in started(companion, "follow up")]
    gaps = [(later - earlier) / timedelta(hours=1) for earlier, later in pairwise(times)]
    assert len(times) == 4 and gaps == sorted(gaps) and gaps[0] >= 3 and gaps[-1] >= 48


def test_the_daily_cap_holds_for_someone_who_always_answers(companion, tell, clock, home):
    change_setting(home, "life.messages_per_day", 2)
    for what in ["viva", "audition", "scan", "match"]:
        tell(f"My {what} is tomorrow.", "event", what)
    clock.advance(timedelta(hours=48))
    for _ in range(10):
        companion.say("Mm.")
        live(companion, clock, 1, step=60)
    assert len(companion.inbox()) == 2


def test_the_guardian_stops_a_goal_and_its_verdicts_are_kept(companion, tell, model, clock):
    lenient = model.script["guard"]
    model.script["guard"] = lambda prompt: "Yes" if "Chess" in prompt.messages[-1].text else lenient(prompt)
    tell("I love chess.", "interest", "chess")
    live(companion, clock, 1)
    (goal,) = goals(companion, "read")
    assert (goal.status, goal.made, companion.thoughts(goal.id)[-1].verdict) == ("refused", (), "pruned")


def test_no_answer_from_the_guardian_means_no(companion, tell, model, clock):
    def dead(_):
        raise ModelError("The model process crashed.")

    model.script["guard"] = dead
    tell("I love chess.", "interest", "chess")
    companion.say(model.reminder("in 20 minutes", "stir the soup"))
    clock.advance(timedelta(minutes=30))
    with pytest.raises(ModelError):
        companion.tick()
    (goal,) = goals(companion, "read")
    assert (goal.status, [one.verdict for one in companion.thoughts(goal.id)]) == ("planned", ["no answer"])
    assert len(companion.inbox()) == 1


def test_practice_stops_when_the_user_speaks_and_is_taken_up_later(companion, clock, eventually):
    fail_at(companion, "pack")
    clock.advance(timedelta(minutes=20))
    working = threading.Thread(target=companion.tick)
    working.start()
    eventually(lambda: [goal for goal in companion.goals() if goal.status == "running"])
    companion.say("Hello again")
    working.join()
    assert [goal.status for goal in goals(companion, "practise")] == ["planned"]


def test_a_goal_that_a_crash_cut_short_is_unknown_and_not_repeated(companion, tell, reopen, clock):
    tell("I love chess.", "interest", "chess")
    companion.tick()
    companion._app.life.goals.change(companion.goals()[0].id, status="running")
    live(companion := reopen(), clock, 1)
    assert [goal.status for goal in companion.goals()] == ["unknown"]


def test_forgetting_reaches_goals_notes_and_the_diary(companion, tell, model, clock, holding):
    model.script["muse"] = "I love hearing of it."
    tell("I love chess with my sister Zuleika.", "interest", "chess")
    live(companion, clock, 25, step=60)
    assert started(companion, "morning note")
    companion.forget("Zuleika")
    assert companion.check_journal().faults == ()
    companion.close()
    assert holding("Zuleika") == holding("chaturanga") == holding("love hearing") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_feed_may_be_half_written_and_is_never_changed(companion, clock, home, encoding):
    heard = []
    companion.subscribe(heard.append)
    lines = ['{"Timestamp": "2027-01-04 08:55", "emotion": "Anxious", "app": 1}', "", '{"timestamp": "2027-01-04T09:0']
    (home / "feed.jsonl").write_text("\r\n".join(lines), encoding)
    before = (home / "feed.jsonl").read_bytes()
    companion.tick()
    assert (companion.today().mood, (home / "feed.jsonl").read_bytes()) == ("stressed", before)
    assert not [event for event in heard if isinstance(event, Notice)]
    (home / "feed.jsonl").write_text("\n".join([*lines, '{"timestamp": 1799053200, "emotion": "calm"}']), encoding)
    companion.tick()
    assert companion.today().mood == "calm"
    assert ["feed.jsonl:3" in event.text for event in heard if isinstance(event, Notice)] == [True]


def test_switching_the_drives_off_leaves_no_goal(model, reopen, home, clock):
    change_setting(home, "life.off", "drives")
    companion = reopen()
    companion.say(model.tells("I love chess.", "interest", topic="chess"))
    live(companion, clock, 1)
    assert companion.goals() == []


def test_a_browser_that_is_missing_on_monday_is_used_on_tuesday(companion, tell, clock, home):
    change_setting(home, "browser.path", str(home / "no browser"))
    tell("I love chess.", "interest", "chess")
    live(companion, clock, 24, step=240)
    assert ([goal.status for goal in companion.goals()], "no browser" in companion.today().resting) == (
        ["planned"],
        True,
    )
    assert "Chess" in (home / "journal/2027-01-04.md").read_text().split("meant to do")[1].split("##")[0]
    assert companion.check_journal().faults == ()
    change_setting(home, "browser.path", "")
    companion.tick()
    assert goals(companion, "read")[0].status == "verified"


def test_one_event_told_twice_is_asked_about_once(companion, tell, clock):
    tell("I have a job interview on Tuesday.", "event", "interview")
    tell("My Acme interview is on Tuesday.", "event", "interview")
    live(companion, clock, 72, step=120)
    assert len(started(companion, "follow up")) == 1


def test_a_morning_note_names_only_the_event_of_that_day(companion, model, clock):
    message = "I fly to Oslo tomorrow. I am back on Thursday. My audit is next week."
    for sentence in message.removesuffix(".").split(". "):
        model.tells(message, "event", quote=sentence, topic=sentence.split()[1])
    companion.say(message)
    for _ in range(8):
        live(companion, clock, 24, step=180)
        companion.say("Hello.")
    notes = [note.text for note in reversed(started(companion, "morning note"))]
    assert sorted(note.split("said ")[1] for note in notes) == [
        "“I am back on Thursday.” That is today. I am thinking of you.",
        "“I fly to Oslo tomorrow.” That is today. I am thinking of you.",
        "“My audit is next week.” Those days begin today. I am thinking of you.",
    ]


def test_it_lives_on_when_the_clock_is_set_back_to_before_its_birth(companion, tell, clock):
    for topic in ("chess", "rowing"):
        tell(f"I love {topic}.", "interest", topic)
        live(companion, clock, 26, step=60)
        clock.advance(timedelta(days=-30, hours=-2))
        companion.tick()
    assert [goal.status for goal in goals(companion, "read")] == ["verified"] * 2
    assert (len(started(companion, "morning note")), companion.check_journal().faults) == (2, ())
