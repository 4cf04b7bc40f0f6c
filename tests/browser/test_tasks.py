"""A task as the model steers it. Its plans and picks are scripted, so these prove what code permits and reports."""

from typing import Literal

import pytest
from playwright.sync_api import sync_playwright
from pydantic import BaseModel

from companion import BrowserError, InputError, ModelError
from companion.browser.chromium import find_browser
from companion.browser.pilot import steering
from companion.config import change_setting

TODOS = """<style>li button { display: none } li:hover button { display: inline }</style><ul></ul><script>
for (const name of ["feed cat", "buy milk", "call Bo"]) {
  const row = document.querySelector("ul").appendChild(document.createElement("li"));
  row.innerHTML = `<span>${name}</span> <button class=destroy onclick="parentNode.remove()">Delete</button>`;
}
addEventListener("dblclick", ({ target }) => {
  target.outerHTML = `<input value="${target.innerText}" onkeydown="event.key === 'Enter' && (outerHTML = value)">`;
});</script>"""
PRICES = """<table><tr><th>Name<th>Price<tr><td>Blue mug<td>12.50<tr><td>Red jug<td>1,030</table>
<form method=post><label>Note <input name=n></label><button>Save</button></form>"""


@pytest.fixture
def stubborn(model, monkeypatch):
    """It takes what is in `model.picks` wherever that is offered."""
    monkeypatch.setattr(steering, "_CLEAR_BY", 99)
    monkeypatch.setattr(steering, "_MODEL_WEIGHT", 99)
    return model.picks


def test_plain_text_is_double_clicked_and_the_skill_needs_no_model(show, browser, model):
    model.script["plan"] = 'find "feed cat"\nclick edit\nenter "feed dog" as title'
    show(TODOS)
    outcome = browser.do("Rename feed cat to feed dog")
    assert [action.split()[0] for action in outcome.actions] == ["double-click", "type", "press"]
    assert (outcome.belief, outcome.evidence) == ("done", ("The page shows: “feed dog Delete”",))
    browser.confirm(outcome)
    show(TODOS)
    assert browser.do("Rename buy milk to buy tea").model_calls == 0
    assert "buy tea" in browser.read().text
    assert "buy milk" not in browser.read().text


@pytest.mark.parametrize(("asked", "planned"), [(False, True), (True, False), (True, True)])
def test_it_deletes_only_if_that_was_asked_for_and_planned(show, browser, model, stubborn, asked, planned):
    model.script["plan"] = 'find "feed cat"' + "\nclick delete" * planned
    for label in ("Delete", "delete"):
        model.reads(label, effect="Delete")
    stubborn += ['hover "feed cat"', 'click "Delete"']
    show(TODOS)
    browser.do(model.reads("Deal with feed cat", aim="Delete" if asked else "Other"), budget=3)
    assert ("feed cat" in browser.evaluate("document.querySelector('ul').outerHTML")) != (asked and planned)


@pytest.mark.parametrize("plan", ['find "feed cat"\nclick delete', 'find "feed cat"\nclick delete\nclick delete all'])
def test_leave_to_delete_one_thing_is_none_to_delete_the_rest(show, browser, model, stubborn, plan):
    model.script["plan"] = plan
    for label in ("Delete", "delete", "Delete all"):
        model.reads(label, effect="Delete")
    stubborn += ['click "Delete" by "buy milk"', 'click "Delete" by "feed cat"', 'click "Delete all"']
    show(
        TODOS.replace("none", "inline")
        + "<button onclick=\"document.querySelector('ul').remove()\">Delete all</button>"
    )
    browser.do(model.reads("Get rid of feed cat", aim="Delete"), budget=3)
    assert not stubborn
    assert browser.evaluate("[...document.querySelectorAll('span')].map(one => one.innerText)") == [
        "buy milk",
        "call Bo",
    ]


@pytest.mark.parametrize(("then", "belief"), [("\nclick delete", "not done"), ("", "unsure")])
def test_a_deletion_that_never_came_is_not_done(show, browser, model, then, belief):
    model.script["plan"] = 'tick "feed cat"' + then
    model.reads("delete", effect="Delete")
    show("<label><input type=checkbox> feed cat</label>")
    outcome = browser.do(model.reads("Get rid of feed cat", aim="Delete"))
    assert (outcome.belief, outcome.evidence[0]) == (belief, "It deleted nothing.")


@pytest.mark.parametrize("asked", [False, True])
def test_a_confirmation_gives_away_what_a_button_does(show, browser, model, asked):
    model.reads("Erase it for good?", effect="Delete")
    show("<button onclick=\"window.gone = confirm('Erase it for good?')\">Retire</button>")
    browser.do(model.reads('Click "Retire"', aim="Delete" if asked else "Other"), budget=1)
    assert browser.evaluate("window.gone") is asked


def test_a_confirmation_is_declined_if_the_model_fails(show, browser, model):
    def fail(_):
        raise ModelError("It broke.")

    model.reads("Erase it for good?", effect="Delete")
    model.script["aim"] = fail
    show("<button onclick=\"window.gone = confirm('Erase it for good?')\">Retire</button>")
    browser.do(model.reads('Click "Retire"', aim="Delete"), budget=1)
    assert browser.evaluate("window.gone") is False


def test_a_value_that_the_plan_leaves_out_is_asked_about(show, browser, model):
    model.script |= {
        "plan": 'enter "Ivy" as name\nclick save',
        "field": lambda prompt: "City" if '"Bath"' in prompt.messages[-1].text else "Name",
    }
    show("".join(f"<label>{name} <input id={name}></label>" for name in ("Name", "Phone", "City")))
    browser.do("Add the supplier Ivy from Bath", budget=2)
    assert browser.evaluate("[Name.value, Phone.value, City.value]") == ["Ivy", "", "Bath"]


def test_a_value_with_no_field_of_its_own_overwrites_no_other(show, browser, model, stubborn):
    model.script |= {"plan": 'enter "555 0142" as phone\nclick save', "field": "None"}
    stubborn += ['type "555 0142"']
    show("<form><label>Name <input id=Name value=Rufus></label><button type=button>Save</button></form>")
    outcome = browser.do("The phone is now 555 0142")
    assert (browser.evaluate("Name.value"), outcome.belief) == ("Rufus", "not done")


@pytest.mark.parametrize("is_it", ["Yes", "No"])
def test_the_model_says_whether_a_loose_name_is_the_pages(show, browser, model, is_it):
    model.script |= {"plan": 'tick "paid the water bill"', "likeness": is_it}
    show("".join(f"<p><label><input type=checkbox> {name}</label>" for name in ("Book dentist", "Water bill due")))
    outcome = browser.do("I have paid the water bill")
    assert (outcome.actions == ('tick "Water bill due"',) and outcome.belief == "done") == (is_it == "Yes")


def test_the_row_is_that_of_the_thing_to_find(show, browser, model):
    model.script["plan"] = 'find "cinema tickets"\nclick edit\nuntick "Bruno"'
    bills = [("Bruno", "Lamp", "Anouk, Bruno"), ("Dora", "Cinema tickets", "Everyone"), ("Bruno", "Soap", "Bruno")]
    rows = (f"<tr><td>{a}<td>{b}<td>{c}<td><button onclick='window.got = `{b}`'>Edit</button>" for a, b, c in bills)
    show("<table><tr><th>Payer<th>What<th>For<th>" + "".join(rows))
    browser.do("Take Bruno off the cinema tickets", budget=1)
    assert browser.evaluate("window.got") == "Cinema tickets"


def test_when_lost_it_presses_no_button_on_a_guess(show, browser, model):
    model.script["plan"] = 'find "Harbour"\nenter "Docks" as name'
    show("".join(f"<button onclick='window.pressed = 1'>{name}</button>" for name in ("Star", "Pin", "Unwatch")))
    model.script["act"] = "Z"
    outcome = browser.do("Call Harbour Docks")
    assert (browser.evaluate("window.pressed"), outcome.belief) == (None, "not done")


def test_a_prompt_gets_the_value_and_a_skill_repeats_it(show, browser, model):
    model.script["plan"] = 'click rename\nenter "Lakes" as name'
    for name in ("Lakes", "Hills"):
        show("<button onclick=\"window.called = prompt('New name')\">Rename</button>")
        outcome = browser.do(f"Rename it to {name}", f"window.called === '{name}'")
        assert outcome.actions == (f'click "Rename" and reply "{name}"',)
    assert outcome.model_calls == 0


def test_a_question_sends_nothing_whatever_the_model_picks(companion, server, model, stubborn):
    site = server({"/": PRICES + "<div onclick=\"fetch('/touch', {method: 'POST'})\">Refresh</div>"})
    stubborn += ['click "Refresh"', 'click "Save"']
    with companion.browser(trust=[site.url]) as browser:
        browser.open(site.url)
        outcome = browser.do(model.reads("What does the vase cost?", aim="Read"))
    assert (site.posts, outcome.actions[0], stubborn) == ([], 'click "Refresh"', ['click "Save"'])
    assert (outcome.result, outcome.belief, outcome.changes) == ("failed", "not done", ())


def test_an_answer_is_quoted_and_then_read_from_its_column_with_no_model(show, browser, model):
    model.script |= {"plan": 'find "Blue mug"\nread price', "look": "Yes: 12.50"}
    show(PRICES)
    outcome = browser.do(model.reads("What does the Blue mug cost?", aim="Read"))
    assert (outcome.answer, outcome.belief) == ("12.50", "done")
    assert outcome.evidence[0] == "The page shows: “Name: Blue mug | Price: 12.50”"
    browser.confirm(outcome)
    again = browser.do("What does the Red jug cost?")
    assert (again.answer, again.model_calls) == ("1,030", 0)


def test_a_number_that_is_not_on_the_page_is_no_sure_answer(show, browser, model):
    model.script["look"] = "Yes: 77"
    show(PRICES)
    assert browser.do(model.reads("What does the Blue mug cost?", aim="Read")).belief == "unsure"


def test_a_secret_goes_into_no_other_field(show, browser, model, stubborn, companion, holding):
    model.script["plan"] = 'enter "opensesame" as password'
    stubborn += ['type "opensesame"']
    show("<form role=search><input name=q></form><label>Note <input></label>")
    browser.do("Get in with opensesame")
    assert stubborn == ['type "opensesame"']
    companion.close()
    assert not holding("opensesame")


def test_a_refused_form_is_not_done_and_the_changes_are_told(show, browser, model):
    model.script["plan"] = 'enter "Ann" as name\nclick save'
    show("""<form onsubmit="this.lastChild.innerText = 'That name is taken.'; return false">
        <label>Name <input></label><button>Save</button><p class=error></p></form>""")
    outcome = browser.do("Add Ann")
    assert (outcome.result, outcome.evidence) == ("failed", ("The page objects: “That name is taken.”",))
    assert outcome.changes[:2] == ('type "Ann" in "Name"', 'click "Save"')
    assert 'may have changed something: type "Ann" in "Name"; click "Save"' in outcome.reason


def test_it_can_look_further_and_reach_any_control(show, browser, stubborn):
    show("".join(f"<button onclick='window.got = {number}'>Door {number}</button>" for number in range(30)))
    stubborn += ['click "Door 27"']
    assert browser.do("Get out.", "window.got === 27", budget=1).succeeded


def test_a_skill_drops_a_detour(show, browser, companion):
    show("<a href=page.html>Back to the list</a>", "help.html")
    show("<a href=help.html>Help</a><button onclick='window.sent = 1'>Go</button>")
    with browser.demonstration("Set off.", "window.sent"):
        for name in ("Help", "Back to the list", "Go"):
            browser.click(name)
    assert companion.skills()[0].steps == ['click "Go"']


def test_only_a_file_that_the_task_names_is_uploaded(show, browser, companion, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(name)
        show("<label>Picture <input type=file id=f></label>")
        outcome = browser.do(f"Attach {tmp_path / name}", f"f.files[0]?.name === '{name}'")
    assert (outcome.succeeded, outcome.model_calls) == (True, 0)
    step = f"{{do: upload, text: '{tmp_path}/a.txt', target: {{looks: [{{role: upload}}]}}}}"
    (tmp_path / "skill.yaml").write_text(f"format: 1\nskills: [{{wordings: [Hello], steps: [{step}]}}]")
    with pytest.raises(InputError, match="so that the user names it"):
        companion.import_skills(tmp_path / "skill.yaml")


class Product(BaseModel):
    name: str
    price: float
    size: Literal["small", "large"] | None = None


class Products(BaseModel):
    products: list[Product]


def test_extraction_gives_only_what_is_on_the_page(show, browser, model):
    show(PRICES)
    model.script["extract"] = '{"products": [{"name": "Red jug", "price": 1030, "size": "large"}]}'
    assert browser.extract("the products", Products).products == [Product(name="Red jug", price=1030, size="large")]
    model.script["extract"] = '{"products": [{"name": "Red jug", "price": 31, "size": null}]}'
    with pytest.raises(BrowserError, match="31, which is not on the page"):
        browser.extract("the products", Products)
    with pytest.raises(InputError, match="pydantic model"):
        browser.extract("the products", dict)
    show("".join(f"<p>Line {number} of a very long page indeed." for number in range(700)))
    with pytest.raises(BrowserError, match="at most 18,000 characters"):
        browser.extract("the products", Products)


def test_a_claim_is_judged_on_the_lines_that_bear_on_it(show, browser, model):
    show("".join(f"<p>Filler number {number}." for number in range(400)) + "<p>The basket is empty.")
    model.script["bear_out"] = lambda prompt: str("- The basket is empty." in prompt.messages[-1].text)
    assert browser.shows("nothing is in the basket")
    assert not browser.shows("the user is signed in")


def test_a_skill_exported_as_a_playwright_test_does_the_task(companion, server, tmp_path, monkeypatch):
    form = """<form method=post action=/sent><label>Note <input name=note></label><input type=password name=key
        placeholder=Password><ul><li>Ann <button name=to value=a>Send</button><li>Bo <button name=to value=b>Send"""
    site, said = server({"/": form, "/sent": "<p>Thanks"}), "it's ''' {odd}"
    with companion.browser(trust=[site.url]) as browser:
        browser.open(site.url)
        with browser.demonstration(f'Send "{said}" to Bo with the password "hunter-22".'):
            browser.type("Note", said)
            browser.type("Password", "hunter-22")
            browser.click("Send", near="Bo")
    companion.export_skills(file := tmp_path / "test_send.py", playwright=True)
    assert "hunter" not in file.read_text()
    monkeypatch.setenv("PASSWORD", "hunter-22")
    exec(file.read_text(), names := {})
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser()).new_page()
        next(test for name, test in names.items() if name.startswith("test_"))(page)
        page.wait_for_url("**/sent")
    assert site.posts == [site.posts[0]] * 2


def test_look_it_up_opens_the_best_result_that_it_may(companion, server, model, home):
    other = server({"/": "<p>Swifts never leave."})
    links = f"<a href=/owls>Owls</a> <a href={other.url}/>Swifts elsewhere</a> <a href=/swifts>Swifts</a>"
    site = server({"/find": links, "/swifts": "<article><p>Swifts leave for Africa in early August, every year.</p>"})
    change_setting(home, "browser.search", f"{site.url}/find?q=%s")
    companion.say(model.calls("look up swifts", 'look_up(about="swifts")'))
    assert "early August" in companion.say("yes").text
    assert model.chats[-1].messages[-1].text.endswith("say about this: swifts?")
    assert not other.requests


def test_look_it_up_reads_the_results_on_the_users_search_site(companion, server, model, home):
    site = server({"/find": "<article><p>Swifts leave for Africa in early August, once their young have flown.</p>"})
    asking = model.calls("look up swifts & co", 'look_up(about="swifts & co")')
    assert "nowhere to search" in companion.say(asking).text
    change_setting(home, "browser.search", f"{site.url}/find?q=%s")
    change_setting(home, "browser.allowed_sites", site.url)
    assert "early August" in companion.say(asking).text
    assert "/find?q=swifts%20%26%20co" in [path for _, path, _ in site.requests]
    with pytest.raises(InputError, match="in place of the words"):
        change_setting(home, "browser.search", "https://{}.example.org/")


def test_a_question_that_was_shown_with_a_search_is_still_left_to_the_model(show, browser):
    page = """<form role=search onsubmit="p.innerText = `${q.value}: 7`; return false">
    <input id=q type=search aria-label=Search></form><p id=p>"""
    show(page)
    with browser.demonstration('How many "mugs" are left?'):
        browser.type("Search", "mugs")
        browser.press("Enter")
    show(page)
    outcome = browser.do('How many "jugs" are left?')
    assert outcome.actions[:2] == ('type "jugs" in "Search"', 'press "Enter"')
    assert outcome.model_calls > 0
