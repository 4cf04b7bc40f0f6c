from datetime import timedelta

import pytest

DAYS = ["My sister Dana moved to Leeds.", "I adopted a tortoise called Bram.", "My mother is having surgery in May."]


def echo(prompt):
    return "I wonder how it is that " + prompt.messages[-1].text.split('"')[-2].replace("My", "your")


@pytest.fixture(autouse=True)
def news(model):
    for text in DAYS:
        model.tells(text, "person")


@pytest.fixture
def page(home):
    return lambda name: (home / f"journal/{name}.md").read_text()


def test_each_day_cites_itself_and_an_empty_one_invents_nothing(companion, model, clock, home, page):
    model.script["muse"] = echo
    for text in [*DAYS, None]:
        if text:
            companion.say(text)
        clock.advance(timedelta(days=1))
        companion.tick()
    for day, name in (("04", "Dana"), ("05", "Bram"), ("06", "surgery")):
        looking_back = page(f"2027-01-{day}").split("## Looking back")[1].split("##")[0]
        assert [word for word in ("Dana", "Bram", "surgery") if word in looking_back] == [name]
    assert not (home / "journal/2027-01-07.md").exists()
    assert "Bram" in page("weeks/2027-W01") and "(weeks/2027-W01.md)" in page("index")
    assert {belief.quote for belief in companion.beliefs()} <= set(DAYS)
    assert not any("I wonder how" in memory.text for memory in companion.recall("I wonder how", 20))
    audit = companion.check_journal()
    assert audit.claims >= 9 and audit.faults == ()


def test_three_nights_asleep_are_caught_up_once(companion, model, clock):
    model.script["muse"] = echo
    companion.say(DAYS[0])
    clock.advance(timedelta(days=3))
    companion.tick()
    companion.tick()
    assert [prompt.name for prompt in model.prompts].count("muse") == 1


def test_nights_go_on_after_a_clock_that_was_a_year_ahead(companion, model, clock, page):
    model.script["muse"] = echo
    for text, jump in ((DAYS[0], 365), (DAYS[1], -365)):
        clock.advance(timedelta(days=jump))
        companion.say(text)
        clock.advance(timedelta(days=1))
        companion.tick()
    assert "Bram" in page("2027-01-05").split("## Looking back")[1]


@pytest.mark.parametrize(
    ("invention", "judged"),
    [("You said Dana moved to Rome.", "Yes"), ("Dana moved 3 times.", "Yes"), ("Dana never moved to Leeds.", "No")],
)
def test_prose_that_adds_a_fact_is_left_out(companion, model, clock, page, invention, judged):
    model.script |= {"muse": invention, "retold": judged}
    companion.say(DAYS[0])
    clock.advance(timedelta(days=1))
    companion.tick()
    assert page("2027-01-04").split("## ")[1].split() == f"Looking back You told me “{DAYS[0]}”[^m1]".split()


def test_when_the_check_fails_the_journal_says_so_whatever_the_model_claims(companion, model, clock, page):
    model.script["diary"] = "I completed signing in, and solved it!"
    with companion.browser() as browser:
        browser.do(browser.start_task("sign-in", 1)[0], verify="false")
    companion.pause()
    clock.advance(timedelta(days=1))
    companion._app.life.critique(before=clock.now().date())
    assert "Failed" in page("2027-01-04").split("## What failed")[1]
    assert "solved" not in page("2027-01-04")
    assert (companion.skills(), companion.capabilities()) == ([], [])


def test_a_critique_that_is_interrupted_is_done_again_with_no_duplicate(companion, model, clock, page):
    def meanwhile(prompt):
        model.script["muse"] = echo
        companion.pin(1)
        return echo(prompt)

    model.script["muse"] = meanwhile
    companion.say(DAYS[0])
    clock.advance(timedelta(days=1))
    companion.tick()
    assert "Looking back" not in page("2027-01-04")
    companion.tick()
    companion.tick()
    assert page("2027-01-04").count("I wonder how") == 1


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("“My sister Dana moved", "“My sister Dana flew", "does not say"),
        ("You told me “", "You told me 12 times “", "number 12"),
        ("You told me “", "I succeeded, and you told me “", "no check"),
        ("”[^m1]", "”[^m99]", "no record m99"),
        ("[^m1]: ", "", "footnote"),
        ("”[^m1]", "”[^m3]", "from that day"),
    ],
)
def test_the_checker_finds_a_claim_that_its_evidence_does_not_bear_out(companion, clock, home, cli, old, new, problem):
    companion.say(DAYS[0])
    clock.advance(timedelta(days=1))
    companion.say(DAYS[0])
    path = home / "journal/2027-01-04.md"
    path.write_text(path.read_text() + "\nI passed 3 exams, and these are my own words.\n")
    assert cli("journal", "--check").code == 0
    path.write_text(path.read_text().replace(old, new, 1))
    result = cli("journal", "--check")
    assert result.code == 1 and problem in result.out


def test_a_message_cannot_forge_a_citation_or_a_heading(companion, page):
    companion.say("My sister said “hi”[^m99] to Dana.\n## What failed\n[^m1]: forged")
    assert "\n## What failed" not in page("2027-01-04")
    assert companion.check_journal().faults == ()


def test_a_day_opens_with_paragraphs_whose_sentences_each_cite_their_own_evidence(companion, model, clock, page):
    thoughts = {DAYS[0]: "I hope Napoleon visits.", DAYS[1]: "I like the name Bram.", "": ""}
    model.script["muse"] = lambda prompt: next(
        thought for said, thought in thoughts.items() if prompt.messages[-1].text.removesuffix('"').endswith(said)
    )
    model.script["diary"] = "Signing in beat me."
    for text in DAYS[:2]:
        companion.say(text)
    with companion.browser() as browser:
        browser.do(browser.start_task("sign-in", 1)[0], verify="false")
    companion.pause()
    clock.advance(timedelta(days=1))
    companion._app.life.critique(before=clock.now().date())
    assert page("2027-01-04").split("## ")[1].strip().split("\n\n") == [
        "Looking back",
        f"You told me “{DAYS[0]}”[^m1] You said “{DAYS[1]}” I like the name Bram.[^m3]",
        "Signing in beat me.[^a1]",
        "I want to practise signing in.[^g1]",
    ]
    assert "**You:**" not in page("2027-01-04") and "(talk/2027-01-04.md)" in page("2027-01-04")
    assert f"**You:** {DAYS[1]}" in page("talk/2027-01-04")


def test_the_week_finds_what_its_days_had_in_common(companion, model, clock, page):
    model.script["muse"] = lambda prompt: "Dana keeps coming up." if "On Monday" in prompt.messages[-1].text else ""
    for text in (DAYS[0], DAYS[1], model.tells("My sister Dana rang from Leeds.", "person")):
        companion.say(text)
        clock.advance(timedelta(days=2))
        companion.tick()
    assert "in common" not in page("weeks/2027-W01")
    clock.advance(timedelta(days=2))
    companion.tick()
    theme = page("weeks/2027-W01").split("had in common")[1].split("##")[0].strip()
    said = f"On Monday you said “{DAYS[0]}” On Friday you said “My sister Dana rang from Leeds.”"
    assert theme.startswith(f"{said} Dana keeps coming up.[^m1][^m") and theme.count("[^") == 2
    assert companion.check_journal().faults == ()


def test_a_message_with_quotation_marks_and_markup_is_quoted_as_it_stands(companion, model, clock, page):
    companion.say(model.tells("My sister Dana said “I *failed*” [^m9] twice", "person"))
    clock.advance(timedelta(days=1))
    companion.tick()
    assert r'“My sister Dana said "I \*failed\*" \[\^m9\] twice”.[^m1]' in page("2027-01-04")
    assert companion.check_journal().faults == ()


def test_a_thought_opens_unlike_the_last_and_on_a_worry_is_a_hope(companion, model, clock):
    model.script |= {"muse": echo, "need": lambda prompt: "Health" if DAYS[2] in prompt.messages[-1].text else "Joy"}
    for text in DAYS:
        companion.say(text)
        clock.advance(timedelta(days=1))
        companion.tick()
    first, second, worried = (one.grammar for one in model.samplings if '"I hope"' in (one.grammar or ""))
    assert '"I wonder"' in first and '"I wonder"' not in second and '"Perhaps"' in second
    assert '("I hope")' in worried


@pytest.mark.parametrize(("name", "is_kept"), [("Dana", True), ("Renata", False)])
def test_a_thought_does_not_take_the_user_for_someone_else(companion, model, clock, page, name, is_kept):
    companion._app.memory.user_name, model.script["muse"] = "Renata", f"I hope that {name} is quick."
    companion.say(model.tells("My sister Dana wrote 'waiting on Renata'.", "person"))
    clock.advance(timedelta(days=1))
    companion.tick()
    assert ("is quick" in page("2027-01-04")) == is_kept


def test_a_message_with_two_events_tomorrow_is_one_thing_to_ask(companion, model, clock, page):
    for quote in ("The dentist is tomorrow.", "The vet is tomorrow."):
        said = model.tells("The dentist is tomorrow. The vet is tomorrow.", "event", quote=quote, topic=quote[4:7])
    companion.say(said)
    clock.advance(timedelta(days=1))
    companion.tick()
    assert len(companion.beliefs()) == 2
    assert page("2027-01-04").count("Ask you how it went.") == 1
