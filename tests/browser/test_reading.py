import pytest

from companion import BrowserError, InputError
from companion.config import change_setting


def test_controls_with_no_role_are_found_and_hidden_things_are_not(show):
    page = show("""
        <span id=a>Listens</span> <div style="cursor: pointer">Points</div> <b>Plain</b>
        <i class="icon-trash" onclick="1" style="display: inline-block; width: 9px; height: 9px"></i>
        <button hidden>Hidden</button> <button disabled>Off</button> <p style="font-size: 0">Unseen</p>
        <table><tr><th>City<td><input data-answer="Porto"></table>
        <ul id=list><li>Ash<li>Elm<li>Oak</ul> <x-card></x-card>
        <script>
          for (const one of [a, list]) one.addEventListener("click", () => {});
          document.querySelector("x-card").attachShadow({mode: "open"}).innerHTML = "<button>Inside</button>";
        </script>""")
    assert [c.label for c in page.controls] == ["Listens", "Points", "trash", "City", "Ash", "Elm", "Oak", "Inside"]
    assert not any(word in repr(page) for word in ("Hidden", "Unseen", "Porto"))


def test_exact_steps_work_by_name_row_and_selector(show, browser):
    show("""
        <table><tr><td>Ash<td><button onclick="window.gone = 'ash'">Delete</button>
               <tr><td>Elm<td><button onclick="window.gone = 'elm'">Delete</button></table>
        <label>Day <input id=day type=date></label> <label>Size <select id=size><option>S<option>Large</select></label>
        <label><input id=box type=checkbox style="display: none"> Gift</label>
        <div id=note contenteditable>old</div>""")
    browser.click("Delete", near="Elm")
    browser.type("Day", "3 March 2027")
    browser.select("Size", "large")
    browser.tick("Gift")
    browser.type("css=#note", "'); <b>new</b> ü")
    state = browser.evaluate("[gone, day.value, size.value, box.checked, note.innerText]")
    assert state == ["elm", "2027-03-03", "Large", True, "'); <b>new</b> ü"]
    with pytest.raises(BrowserError, match='2 of "Delete"'):
        browser.click("Delete")
    with pytest.raises(BrowserError, match='no option "XL"'):
        browser.select("Size", "XL")
    with pytest.raises(InputError, match="no key called"):
        browser.press("Nonsense")


def test_it_waits_for_what_an_action_sets_off_and_works_in_frames_and_new_windows(show, browser, site):
    (site / "inner.html").write_text('<button onclick="top.pressed = true">Inner</button>')
    (site / "other.html").write_text("<p>Other window</p><button onclick='window.close()'>Close</button>")
    show("""
        <button onclick="setTimeout(() => fetch('inner.html').then(() => out.textContent = 'Late'), 200)">Go</button>
        <p id=out></p><div style="height: 900px"></div><iframe src=inner.html></iframe>
        <a href=other.html target=_blank>Pop</a>""")
    browser.click("Go")
    assert "Late" in browser.read().lines
    browser.click("Inner")
    assert browser.evaluate("pressed")
    browser.click("Pop")
    assert "Other window" in browser.read().lines
    browser.back()
    assert "Late" in browser.read().lines


def test_a_click_never_lands_on_what_has_slid_under_the_pointer(show, browser):
    show("""<button id=bad hidden onclick="window.hit = 'bad'" style="display: none; width: 200px">Bad</button>
        <button onmouseenter="bad.style.display = 'inline'" onclick="window.hit ??= 'good'">Good</button>""")
    browser.click("Good")
    assert browser.evaluate("hit") == "good"


def test_the_library_serves_the_users_documents_as_text(companion, home, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/Boiler & tap.md").write_text("The boiler code is <script>alert(1)</script> 4471.")
    change_setting(home, "browser.documents", str(tmp_path / "notes"))
    with companion.browser() as browser:
        browser.open("library")
        browser.type("Search", "boiler")
        browser.press("Enter")
        browser.click("Boiler & tap")
        assert "The boiler code is <script>alert(1)</script> 4471." in browser.read().lines


def test_odd_markup_does_not_make_a_page_unreadable(show, browser):
    page = show("""<title>Odd</title><img name=title><div class=card><p>One<p>Two</div>
        <form class=card action="http://"><input name=children aria-label=Children><button>Book</button></form>
        <ul><li contenteditable aria-label=Note>x</ul><svg role=slider tabindex=0 aria-label=Dial></svg>""")
    assert (page.title, [control.label for control in page.controls]) == ("Odd", ["Children", "Book", "Note", "Dial"])
    assert [browser.holds(script) for script in ("NaN", "0", "[]", "({})", "no.such")] == [
        False,
        False,
        True,
        True,
        False,
    ]


def test_a_slider_is_moved_by_keys(show, browser):
    show("""<div role=slider tabindex=0 aria-label=Volume aria-valuenow=2 style="width: 50px; height: 9px"
        onkeydown="this.ariaValueNow -= event.key === 'ArrowLeft' ? 2 : -2"></div>""")
    browser.type("Volume", "10")
    assert browser.read().controls[0].value == "10"


def test_an_ambiguous_name_says_which_other_labels_it_took_in(show, browser):
    show("<p>Ash <button>Delete</button><p>Elm <button>Delete</button>")
    with pytest.raises(BrowserError, match=r'has 2 of "Remove", taking in "Delete"\. Say which'):
        browser.click("Remove")
