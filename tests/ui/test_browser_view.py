from PySide6.QtCore import Qt

FORM = "<form method=post action=/sent><label>Note <input name=note></label><button>Send</button></form>"


def enter(app, entry, text):
    app.until(entry.isEnabled)
    entry.clear()
    app.qtbot.keyClicks(entry, text)
    app.qtbot.keyClick(entry, Qt.Key.Key_Return)


def test_allow_a_site_approve_each_action_confirm_and_find_the_skill(model, launch, server):
    site = server({"/": FORM, "/sent": "<p>Thanks"})
    app = launch()
    app.begin()
    app.click("Browser")
    page = app.window.browser.page
    app.until(lambda: not page.picture.image.isNull())
    enter(app, page.address, site.host)
    app.click(f"Allow {site.host}")
    app.until(lambda: page.address.text() == f"{site.url}/")

    enter(app, page.task, 'Send the note "<b>hi</b>".')
    app.see('Type "<b>hi</b>" in "Note"')
    app.click("Stop")
    app.see("It was stopped.")

    app.click("Do it")
    app.click("Allow once")
    app.see("Note: <b>hi</b>")
    assert not site.posts
    app.click("Allow once")
    app.click("Yes")
    app.see("by itself from now on")
    assert (len(site.posts), page.steps.count()) == (1, 2)

    app.click("History")
    app.see("Succeeded (on your word)")
    app.click("Sites")
    app.click("Remove")
    app.see("the browser is offline")
    app.click("Skills")
    app.see('Send the note "{note}".')
    app.in_dialog("Delete", lambda _: app.click("Delete it"))
    app.see("None yet.")
