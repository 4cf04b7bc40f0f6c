import threading

import pytest

from companion import BrowserError, CompanionError, InputError
from companion.browser.site.tasks import TIERS

LOGIN = """<form onsubmit="window.who = u.value + ':' + p.value; return false">
<label>Username <input id=u></label><label>Password <input id=p type=password></label><button>Log in</button></form>"""
GREET = """<label>Name <input id=n></label> <button onclick="window.greeted = n.value">Send</button>"""


def greet(browser, name):
    return browser.do(f'Send a greeting to "{name}".', f"window.greeted === '{name}'")


def test_what_it_has_verified_it_repeats_with_new_values_and_no_model(show, browser, companion, model):
    show(GREET)
    assert greet(browser, "Ann").model_calls > 0
    model.script.clear()
    show(GREET)
    assert greet(browser, "Ann").succeeded
    assert not companion.skills()[0].trusted  # that was the instance that it was learned from
    show("<p>Now with a banner</p><button>Help</button>" + GREET)
    outcome = greet(browser, "Bo {name} Li")
    assert (outcome.succeeded, outcome.model_calls) == (True, 0)
    assert outcome.actions == ('type "Bo {name} Li" in "Name"', 'click "Send"')
    (skill,) = companion.skills()
    assert (skill.name, skill.trusted, skill.passes) == ('Send a greeting to "{name}".', True, 2)
    assert [origin.source for origin in skill.origins] == ["success"]
    assert [step.screenshot[:2] for step in companion.steps(outcome.attempt_id)] == [b"\xff\xd8"] * 2


def test_a_failed_check_is_a_failure_whatever_the_model_thinks(show, browser, companion, model, home):
    show(GREET)
    outcome = browser.do('Send a greeting to "Ann".', "window.never.mind")
    assert (outcome.result, companion.skills()) == ("failed", [])
    show(GREET)
    greet(browser, "Bo")
    assert 'Earlier: type "Ann" in "Name"; click "Send" failed.' in model.prompts[-1].messages[-1].text
    browser.close()
    assert '“Send a greeting to "Ann".” Failed' in (home / "journal/2027-01-04.md").read_text()


def test_the_verifier_only_ever_ends_a_run(show, browser):
    actions = []
    for verify in (None, "false"):
        show(GREET)
        actions.append(browser.do('Send a greeting to "Ann".', verify, learn=False).actions)
    assert actions[0] == actions[1] == ('type "Ann" in "Name"', 'click "Send"')
    with pytest.raises(InputError, match="not valid JavaScript"):
        browser.do("Anything.", "window.(")


def test_the_model_makes_the_choice(show, browser, model):
    for pick in ("Tea", "Coffee"):
        show("".join(f"<button onclick='window.got = this.innerText'>{name}</button>" for name in ("Tea", "Coffee")))
        model.picks = [f'click "{pick}"']
        browser.do("Get me something hot.", "window.got", learn=False)
        assert browser.evaluate("got") == pick


def test_an_errand_with_no_check_succeeds_only_on_the_users_word(show, browser, companion):
    for right in (False, True):
        show(GREET)
        outcome = browser.do('Send a greeting to "Ann".')
        assert (outcome.succeeded, companion.skills()) == (False, [])
        assert browser.confirm(outcome, right).succeeded is right
    assert companion.attempts()[0].verdict.startswith("Succeeded (on your word)")
    assert [origin.source for origin in companion.skills()[0].origins] == ["confirmation"]
    with pytest.raises(InputError):
        browser.confirm(outcome)


@pytest.mark.parametrize(
    "changed",
    [
        GREET.replace("Send", "Submit"),
        GREET.replace("window.greeted = n.value", "sure.hidden = false")
        + '<button id=sure hidden onclick="window.greeted = n.value">Confirm</button>',
    ],
)
def test_when_the_page_changes_it_falls_back_and_the_skill_is_repaired(show, browser, companion, changed):
    calls = []
    for page, name in ((GREET, "Ann"), (changed, "Bo"), (changed, "Cy"), (GREET, "Di")):
        show(page)
        outcome = greet(browser, name)
        assert outcome.succeeded
        calls.append(bool(outcome.model_calls))
    assert calls == [True, True, False, False]
    assert [[origin.source for origin in skill.origins] for skill in companion.skills()] == [["success", "repair"]]


def test_loops_budgets_and_stop_end_a_run(show, browser):
    show("<button onclick='this.nextSibling.data = Math.random()'>Next</button>0")
    assert len(browser.do('Find "Zanzibar".', "false", budget=3).actions) == 3
    assert browser.do('Find "Zanzibar".', "false", on_step=lambda _: browser.stop()).result == "stopped"
    show("<button onclick='this.nextSibling.data ^= 1'>Next</button>0")
    assert len(browser.do('Find "Zanzibar".', "false").actions) < 6


def test_passwords_reach_no_file(show, browser, companion, holding):
    for instruction, secret in (
        ('Log in as "ann" with the password "{}".', "hunter-22"),
        ('Log in with "bo" and "{}".', "s3same & co"),
    ):
        show(LOGIN)
        assert browser.do(instruction.format(secret), f"window.who?.endsWith(':{secret}')").succeeded
    show(LOGIN)
    with pytest.raises(BrowserError, match="password is never stored"), browser.demonstration("Log me in."):
        browser.type("Password", "opensesame")
    assert len(companion.skills()) == 2
    companion.close()
    assert [holding(word) for word in ("hunter-22", "s3same", "opensesame")] == [[], [], []]
    assert holding("Log in as")


@pytest.mark.parametrize(("tier", "name"), [(tier, name) for tier, names in TIERS.items() for name in names])
def test_practice_learns_each_task_of_the_offline_site(browser, companion, model, monkeypatch, tier, name):
    monkeypatch.setattr("companion.browser.practice.MASTERED_AFTER", 4)
    assert browser.practise_task(name, seconds=170).mastered
    model.script.clear()
    outcome = browser.do(*browser.start_task(name, 500))
    assert outcome.succeeded
    assert len(outcome.actions) in {"easy": range(1, 4), "medium": range(4, 9), "hard": range(9, 40)}[tier]


def test_practice_finds_by_search_what_no_word_points_to(show, browser, companion, monkeypatch):
    monkeypatch.setattr("companion.browser.practice.MASTERED_AFTER", 2)
    buttons = "".join(
        f"<button onclick=\"window.got ??= '{word}' + n.value\">{word}</button>" for word in ("Alpha", "Send", "Gamma")
    )

    def start(number):
        show(f"<label>Code <input id=n></label>{buttons}")
        return f'File "c{number}".'

    assert browser.practise(start, "/^Gammac/.test(window.got)", seconds=170).mastered
    assert companion.skills()[0].steps == ['type "{code}" in "Code"', 'click "Gamma"']


def test_a_scripted_demonstration_becomes_a_loop(browser, companion):
    said, check = browser.start_task("tidy", 0)
    with browser.demonstration(said, check) as shown:
        for title in said.removeprefix("Delete the notes ").rstrip(".").replace(" and", ",").split(", "):
            browser.click("bin", near=title)
    outcome = browser.do(*browser.start_task("tidy", 1))
    assert (outcome.succeeded, outcome.model_calls, outcome.skill_id) == (True, 0, shown.skill_id)


def test_a_persons_clicks_and_keys_are_learned(show, browser, companion):
    page = "<label><input type=checkbox id=c> Urgent</label>" + GREET

    async def person():
        tab = browser._sandbox._window.tabs.current
        await tab.click("#n")
        await tab.keyboard.type("Ann")
        await tab.click("text=Urgent")
        await tab.click("button")

    show(page)
    with browser.demonstration('Send a greeting to "Ann".', "window.greeted === 'Ann'"):
        browser._sandbox._chromium.run(person())
    assert companion.skills()[0].steps == ['type "{name}" in "Name"', 'tick "Urgent"', 'click "Send"']


def test_skills_are_exported_imported_and_deleted(show, browser, companion, tmp_path):
    for name in ("Ann", "Bo"):
        show(GREET)
        greet(browser, name)
    companion.export_skills(file := tmp_path / "skills.yaml")
    (before,) = companion.skills()
    assert companion.import_skills(file) == []
    companion.delete_skill(before.id)
    assert len(companion.import_skills(file)) == 1
    assert [(skill.program, skill.trusted) for skill in companion.skills()] == [(before.program, False)]
    file.write_text(file.read_text().replace("do: click", "do: evaluate"))
    with pytest.raises(InputError, match=r"skills.yaml:\d+: skills.1.steps.2.do"):
        companion.import_skills(file)


def test_forgetting_reaches_attempts_skills_and_screenshots(show, browser, companion, holding):
    show(GREET.replace("Name", "Zebulon's name"))
    greet(browser, "Ann")
    kept = browser.do(*browser.start_task("breathe", 0))
    assert companion.preview_forget("Zebulon").others == (
        "Browser tasks erased with it: 1.",
        "Skills erased with it: 1.",
        "Screenshots, any of which may show it, erased with it: 4.",
    )
    companion.forget("Zebulon")
    assert [attempt.id for attempt in companion.attempts()] == [kept.attempt_id]
    assert not any(step.screenshot for step in companion.steps(kept.attempt_id))
    companion.close()
    assert not holding("Zebulon")


def test_closing_the_companion_ends_a_task_on_another_thread(browser, companion):
    errors, begun = [], threading.Event()

    def practise():
        try:
            browser.practise(lambda n: begun.set() or browser.start_task("order", n)[0], "false")
        except CompanionError as error:
            errors.append(error)

    thread = threading.Thread(target=practise)
    thread.start()
    begun.wait()
    companion.close()
    thread.join(60)
    assert not thread.is_alive()


def test_a_secret_stays_out_of_addresses_notes_pictures_and_demonstrations(show, browser, companion, holding):
    show("<form><label>Token <input name=t></label><button>Go</button></form><p>Welcome to the members' page.")
    with pytest.raises(BrowserError, match="never stored"), browser.demonstration("Get me in."):
        browser.type("Token", "Tr0ub*dor@3 ~", secret=True)
    assert browser.screenshot() == b""
    browser.click("Go")
    assert "Tr0ub*dor%403" in browser.url
    browser.do("Look around.", "false", budget=1)
    companion.say("Read this page")
    companion.close()
    assert not holding("Tr0ub")


def test_a_password_that_was_never_typed_is_not_stored_either(show, browser, companion, holding):
    show(LOGIN)
    browser.do("Log in as Ann using hunter2x9.", "false", budget=1)
    companion.close()
    assert not holding("hunter2x9")


def test_a_success_too_long_for_a_skill_is_still_a_success(show, browser, companion):
    show(GREET)
    assert browser.do('Send a greeting to "Ann". ' + "It is so. " * 300, "window.greeted").succeeded
    assert companion.skills() == []


def test_a_skill_can_type_into_every_match(show, browser, companion, tmp_path):
    step = "{do: type, text: '5', every: true, target: {looks: [{role: field, name: Count}]}}"
    (tmp_path / "skill.yaml").write_text(f"format: 1\nskills: [{{wordings: [Five of each], steps: [{step}]}}]")
    companion.import_skills(tmp_path / "skill.yaml")
    show("<p><label>Count <input value=1></label>" * 3)
    assert browser.do("Five of each", "[...document.querySelectorAll('input')].every(i => i.value === '5')").succeeded


def test_the_nth_result_is_counted_across_pages_whatever_it_is_called(show, browser, companion):
    page = """<label>Search <input id=q></label><div id=out></div><button onclick="list(++at)">Next</button><script>
        let at = 0;
        const list = n => out.innerHTML = [1, 2].map(i => 2 * n + i).map(i =>
            `<p><a href=# onclick="window.got = ${i}">${i > 2 ? 'Oak' : 'Ash'}</a> <i>row ${i}</i></p>`).join("");
        list(0);</script>"""
    show(page)
    with browser.demonstration('Look for "Oak" and open the 3rd result.', "got === 3"):
        browser.type("Search", "Oak")
        browser.click("Next")
        browser.click("Oak", number=1)
    show(page)
    outcome = browser.do('Look for "Oak" and open the 6th result.', "got === 6")
    assert (outcome.succeeded, outcome.model_calls) == (True, 0)


FILES = "".join(f"<li onclick='window.got = this.innerText'>{name}.txt 4 kB</li>" for name in ("jam", "ink", "oar"))
LATE = f"<script>setTimeout(() => document.body.innerHTML = {FILES!r}, 700)</script>"
SEARCHED = """<input aria-label=Search oninput="a.innerText = value[0].toUpperCase() + value.slice(1)">
<a id=a href=# onclick="window.got = innerText"></a>"""
NOTES = """<textarea id=t aria-label=Notes>{}</textarea><button onclick="window.got = t.value">Save</button>"""
PEOPLE = """<a href=# onclick="u.hidden = false">Labels</a> <a href=# onclick="u.hidden = !u.hidden">People</a>
<p id=u hidden><a href=# onclick="window.got = innerText">ann</a>
<a href=# onclick="window.got = innerText">bo</a></p>"""


@pytest.mark.parametrize(
    ("pages", "wording", "values", "steps", "got"),
    [
        ([FILES, LATE], "Open {}.", ("jam.txt", "ink.txt"), [("click", "jam.txt")], "ink.txt 4 kB"),
        ([FILES] * 2, "Open {} for me.", ("jam.txt", "oar.txt"), [("click", "jam.txt")], "oar.txt 4 kB"),
        (
            [SEARCHED] * 2,
            "Show the {} please.",
            ("enamel mug", "wool rug"),
            [("type", "Search", "enamel mug"), ("click", "Enamel mug")],
            "Wool rug",
        ),
        (
            [NOTES.format("eggs\n"), NOTES.format("socks")],
            'Could you add "{}"?',
            ("oil", "a hat"),
            [("type", "Notes", "eggs\noil"), ("click", "Save")],
            "socks\na hat",
        ),
        ([PEOPLE] * 2, "Give it to {}.", ("Ann", "Bo"), [("click", "People"), ("click", "ann")], "bo"),
    ],
)
def test_one_demonstration_carries_over_to_new_values(show, browser, pages, wording, values, steps, got):
    show(pages[0])
    with browser.demonstration(wording.format(values[0])):
        for verb, *arguments in steps:
            getattr(browser, verb)(*arguments)
    show(pages[1])
    assert browser.do(wording.format(values[1])).model_calls == 0
    assert browser.evaluate("got") == got


def test_a_button_is_meant_before_a_heading_of_the_same_name(show, browser):
    show("<div onclick='window.got = 1'>Delete</div><button onclick='window.got = 2'>Delete</button>")
    browser.click("Delete")
    assert browser.evaluate("got") == 2


def test_practice_that_is_limited_in_moves_stops_at_the_same_episode(browser):
    browser.practise_task("sign-in", moves=60)
    first, second = (browser.practise_task("sign-in", first=100, moves=20) for _ in range(2))
    assert (first.episodes, first.passed, first.mastered) == (second.episodes, second.passed, False)
    assert 0 < first.passed <= 5
