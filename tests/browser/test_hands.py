import pytest

from companion import BrowserError, InputError

BOXES = "<input maxlength=1 aria-label=Code oninput='this.nextElementSibling?.focus()'>" + (
    "<input maxlength=1 oninput='this.nextElementSibling?.focus()'>" * 3
)
FORMATTED = """<input aria-label=Card onkeydown="event.preventDefault(); window.digits ??= '';
    if (/^\\d$/.test(event.key)) digits += event.key; this.value = digits.replace(/(..)(?=.)/g, '$1-')">"""
TAGS = """<span id=tags></span><input aria-label=Tags
    oninput="if (this.value.endsWith(',')) { tags.append(this.value); this.value = '' }">"""


@pytest.mark.parametrize(
    ("html", "name", "text", "held"),
    [
        (BOXES, "Code", "4071", "4071"),
        (FORMATTED, "Card", "123456", "12-34-56"),
        (TAGS, "Tags", "ash,elm,", "ash,elm,"),
    ],
)
def test_typing_goes_into_fields_that_listen_for_keys(show, browser, html, name, text, held):
    show(html)
    browser.type(name, text)
    page = browser.read()
    assert "".join([*page.lines, *(control.value for control in page.controls)]) == held


def test_typing_that_does_not_go_in_is_a_fault_that_gives_no_secret_away(show, browser):
    show("""<input type=password maxlength=5 aria-label=Word><input readonly aria-label=Fixed>
        <form onsubmit="window.sent = true; return false"><input maxlength=3 aria-label=Line></form>""")
    with pytest.raises(BrowserError, match=r'^Could not type "••••" in "Word": it took 5 of the 8 characters\.$'):
        browser.type("Word", "abcdefgh")
    with pytest.raises(BrowserError, match="read-only"):
        browser.type("Fixed", "a")
    with pytest.raises(BrowserError):
        browser.type("Line", "one\ntwo")
    assert not browser.holds("window.sent")


def test_editors_of_rich_text_and_code(show, browser):
    show("""<iframe title=Story srcdoc="<body contenteditable><p>Old <b>words</b>"></iframe>
        <div aria-label=Query style="width: 300px"><div style="height: 0; overflow: hidden">
        <textarea id=keys></textarea></div><pre id=drawn style="cursor: text">old</pre></div>
        <script>
          keys.onkeydown = it => { if (it.key === "a" && (it.ctrlKey || it.metaKey)) drawn.textContent = " " };
          keys.oninput = () => { drawn.textContent += keys.value; keys.value = "" };
        </script>""")
    browser.type("Story", "New")
    browser.type("Query", "select 1")
    assert [(one.name, one.value.strip()) for one in browser.read().controls] == [
        ("Query", "select 1"),
        ("Story", "New"),
    ]


def test_an_editor_is_named_past_its_toolbar_and_a_dressed_up_list_is_still_a_list(show, browser):
    show("""<div><span>Story</span><div><button>B</button><button>I</button><button>U</button></div>
        <div id=story contenteditable>Old</div></div><script>story.value = "<p>Old</p>"</script>
        <label for=s>Size</label><select id=s hidden onchange="shown.innerText = value"><option>S<option>L</select>
        <span><span id=shown role=combobox>S</span></span>""")
    browser.type("Story", "New")
    browser.select("Size", "L")
    assert browser.evaluate("[story.innerText, shown.innerText]") == ["New", "L"]


def test_hover_and_double_click_reach_plain_text_before_the_box_that_it_names(show, browser):
    show("""<style>li button { display: none } li:hover button { display: inline }</style>
        <ul><li><input type=checkbox><label>Milk</label><button onclick="window.gone = 1">Delete</button></ul>
        <script>addEventListener("dblclick", event => { window.twice = event.target.localName })</script>""")
    browser.double_click("Milk")
    browser.hover("Milk")
    browser.click("Delete")
    assert browser.evaluate("[twice, gone, document.querySelector('input').checked]") == ["label", 1, False]


@pytest.mark.parametrize(
    "html",
    [
        """<p draggable=true id=card>Card</p><div style="height: 900px"></div>
           <div ondragover="return false" ondrop="this.append(card)" id=done>Done</div>""",
        """<p id=card onmousedown="window.holding = true">Card</p>
           <div id=done onmouseup="if (holding) this.append(card)">Done</div>""",
    ],
    ids=["by the browser", "by the page"],
)
def test_dragging(show, browser, html):
    show(html)
    browser.drag("Card", "Done")
    assert browser.holds("card.parentElement === done")


def test_uploads_by_a_field_a_label_and_a_button(show, browser, tmp_path):
    (file := tmp_path / "my cv.txt").write_text("mine")
    show("""<label>Plain <input type=file></label><label>Styled <input type=file hidden></label>
        <input type=file hidden id=behind><button onclick="behind.click()">Attach</button>
        <input type=file hidden id=bare><button>Idle</button>""")
    for name in ("Plain", "Styled", "Attach", "css=#bare"):
        browser.upload(name, file)
    texts = "Promise.all([...document.querySelectorAll('input')].map(one => one.files[0].text()))"
    assert browser.evaluate(texts) == ["mine"] * 4
    with pytest.raises(BrowserError, match="does not ask for a file"):
        browser.upload("Idle", file)
    with pytest.raises(InputError, match="no such file"):
        browser.upload("Plain", tmp_path)


def test_only_a_download_that_a_step_sets_off_is_kept_and_none_replaces_another(companion, server, home):
    file = ("a,b", {"content-disposition": 'attachment; filename="../report.csv"'})
    site = server({"/": "<a id=a href=/file>Report</a>", "/file": file})
    with companion.browser(allow=[site.url]) as browser:
        browser.open(site.url)
        browser.evaluate("a.click(); new Promise(done => setTimeout(done, 500))")
        assert not browser.downloads()
        browser.click("Report")
        browser.click("Report")
        assert browser.url == f"{site.url}/"
        with pytest.raises(BrowserError, match="is a file and not a page"):
            browser.open(f"{site.url}/file")
    assert sorted(browser.downloads()) == sorted((home / "downloads").iterdir())
    assert [path.read_text() for path in browser.downloads()] == ["a,b", "a,b"]


def test_a_dialog_is_answered_as_told_and_one_that_never_comes_is_a_fault(show, browser):
    show("""<button onclick="out.append(confirm('Sure?'))">Ask</button><button>Idle</button><p id=out></p>""")
    with browser.answering(False):
        browser.click("Ask")
    browser.click("Ask")
    assert (browser.read().lines[-1], browser.dialogs()) == ("falsetrue", ["Sure?", "Sure?"])
    with pytest.raises(BrowserError, match="no dialog"), browser.answering():
        browser.click("Idle")


def test_any_selector_in_any_frame(show, browser, impatient):
    show("""<p>One<p>Two<iframe srcdoc="<b onmouseover='top.over = 1'>Deep</b>"></iframe>
        <script>addEventListener("click", event => { window.hit = event.target.firstChild.data })</script>""")
    browser.click("css=p", number=2)
    browser.hover("css=b")
    assert browser.evaluate("[hit, over]") == ["Two", 1]
    assert not browser.loose_matches()
    browser.click("css=p")
    assert (browser.evaluate("hit"), browser.loose_matches()) == ("One", ['"css=p" was taken to mean the first of 2.'])
    with pytest.raises(InputError, match="not a CSS selector"):
        browser.click("css=p[[")
    with pytest.raises(BrowserError, match='has no "css=table"'):
        browser.click("css=table")


def test_a_demonstration_says_why_it_taught_nothing(show, browser):
    show("<p>Word")
    with pytest.raises(BrowserError, match="the steps changed nothing"), browser.demonstration("Point at it."):
        browser.hover("Word")


@pytest.mark.parametrize(
    "html",
    [
        "<body style='overflow: hidden; height: 0'><div style='position: absolute'>Shown</div>",
        "<div style='overflow: hidden; height: 0'>Hidden<p>Hidden</p><p style='position: fixed'>Shown</p></div>",
        "Shown<div style='overflow: hidden; height: 0; position: relative'><p style='position: absolute'>Hidden</div>",
    ],
)
def test_an_element_of_no_height_hides_only_what_it_clips(show, browser, html):
    show(html)
    assert browser.read().lines == ("Shown",)


ICON = "<i style='display: inline-block; width: 16px; height: 16px'></i>"
FOR_SCREEN_READERS = "position: absolute; width: 1px; height: 1px; overflow: hidden"


@pytest.mark.parametrize(
    "html",
    [
        f"<a href=#x><span style='{FOR_SCREEN_READERS}'>Show</span>{ICON}</a>",
        f"<button title='' data-original-title=Show>{ICON}</button>",
        "<button><svg aria-label=Show width=16 height=16></svg></button>",
        "<div role=menuitem><span>Show</span> <span>Ctrl+Shift+S</span></div>",
    ],
)
def test_a_control_is_named_as_a_person_would_name_it(show, browser, html):
    show(html)
    assert [control.name for control in browser.read().controls] == ["Show"]


def test_the_rows_of_a_list_with_one_handler_are_clicked_one_by_one(show, browser):
    show("""<div onclick="window.picked = event.target.closest('li')?.id"><b>Name</b>
        <ul><li id=a>plans.txt <i>1 kB</i><li id=b>draft.txt <i>2 kB</i><li id=c>maps.txt <i>3 kB</i></ul></div>""")
    browser.click("maps.txt")
    assert browser.evaluate("window.picked") == "c"


def test_an_open_list_with_a_filter_can_be_shut_by_its_name(show, browser):
    show("""<div role=combobox onclick="window.shut = true">Owners <div><input placeholder=Filter></div></div>
        <button>Clear owners</button>""")
    browser.click("Owners")
    assert browser.holds("window.shut")
