import threading
import time

import pytest
from companion_ui import theme
from companion_ui.forget_dialog import ForgetDialog
from companion_ui.import_dialog import ImportDialog
from companion_ui.prose import Prose
from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtWidgets import QPlainTextEdit

from companion import ModelError
from companion.model.scripted import ScriptedBackend


@pytest.fixture
def app(model, launch):
    driver = launch()
    driver.begin()
    return driver


def test_first_run_creates_what_was_chosen_and_greets(model, launch, tmp_path):
    app = launch()
    app.see("Licence: Apache-2.0")
    assert app.window.focusWidget() is app.window.first_run.user
    (tmp_path / "bad.toml").write_text("[creed")
    app.window.first_run.use_creed(str(tmp_path / "bad.toml"))
    app.see("bad.toml: is not valid TOML")
    (tmp_path / "card.json").write_text('{"name": "Mira", "personality": "Gruff."}')
    app.window.first_run.use_card(str(tmp_path / "card.json"))
    app.see("Mira will be its original self")
    app.click("Heron: Calm, patient and sparing with words.")
    app.window.first_run.user.setText("Ann")
    app.begin()
    assert (app.window.windowTitle(), "I see." in app.text()) == ("Mira", True)
    assert all(part in model.chats[0].messages[0].text for part in ("Ann", "Gruff.", "I listen to the end"))


def test_the_window_is_up_while_the_model_loads_and_ready_comes_only_after_it_has_written(model, launch):
    written = threading.Event()
    model.script["next_turn"] = lambda _: written.wait(60) and "Hi"
    app = launch()
    app.click("Begin")
    app.until(lambda: model.prompts)
    app.see("Waking up")
    assert "Ready" not in app.text()
    written.set()
    app.see("Ready")


def test_a_model_that_cannot_be_had_is_named_and_the_next_is_a_click_away(model, launch, monkeypatch):
    def prepare(backend):
        if backend.name != "smollm2-360m":
            raise ModelError("The hub answered 403.", offer="smollm2-360m")

    monkeypatch.setattr(ScriptedBackend, "prepare", prepare)
    app = launch()
    app.until(lambda: app.window.first_run)
    app.window.first_run.model.choose("smollm2-1.7b")
    app.click("Begin")
    app.see("The hub answered 403.")
    app.click("Use SmolLM2 360M")
    app.see("I see.")


def test_a_broken_config_is_shown_and_can_be_fixed_without_restarting(model, launch, home):
    home.mkdir()
    (home / "config.toml").write_text("[model]\nthread = 1")
    app = launch()
    app.see("did you mean 'threads'")
    (home / "config.toml").unlink()
    app.click("Try again")
    app.see("Meet your companion")


def test_chat_shows_markdown_and_sources_retries_and_keeps_history(app, model, launch):
    app.window.bridge.companion.remember("My sister moved to Porto.")
    app.say("Where does my sister live?")
    model.script["chat"] = "In **Porto**."
    app.click("Retry")
    app.see("In Porto.")
    app.idle()
    app = launch()
    app.click("Recalled 1 memory")
    app.see("My sister moved to Porto.")
    app.see("I see.")
    assert (app.text().count("I see."), app.text().count("In Porto.")) == (1, 1)


def test_stop(app, model):
    stopped = threading.Event()
    model.script["chat"] = lambda _: stopped.wait(60) and "Too late"
    app.send("Go")
    app.click("Stop")
    stopped.set()
    app.see("Stopped.")
    assert "Too late" not in app.text()


def test_off_the_record(app, launch, holding):
    app.click("Off the record")
    app.say("zanzibar")
    app.click("Off the record")
    app.until(lambda: "zanzibar" not in app.text())
    app.window.bridge.wait_until_closed()
    assert not holding("zanzibar")


def test_about_you_shows_corrects_and_forgets_a_line(app, model):
    app.say(model.tells("long day at <b>Acme</b>, as ever", "occupation", "I work at Acme.", quote="at <b>Acme</b>"))
    app.answer("Bad reply", "No jokes")
    app.window.bridge.companion.tick()
    app.click("Memory")
    app.see("No jokes")
    app.click("Source: I work at Acme.")
    app.see("From your words “at <b>Acme</b>”")
    app.answer("Correct: I work at Acme.", "I work at Birch.")
    app.see("I work at Birch.")
    app.click("Source: I work at Birch.")
    app.see("Before: I work at Acme.")

    def forget(dialog):
        app.until(dialog.list.count)
        app.click("Forget for good")
        app.see("Memories erased")
        app.click("Close")

    app.in_dialog("Forget: I work at Birch.", forget)
    app.until(lambda: "I work at" not in app.text())


def test_the_memory_view_searches_corrects_pins_and_forgets(app):
    app.window.bridge.companion.remember("I work at Acme.")
    app.click("Memory")
    app.qtbot.keyClicks(app.window.memory.search, "work")
    app.see("I work at Acme.")
    app.answer("Correct", "I work at Birch.")
    app.see("I work at Birch.")
    app.click("Pin")
    app.until(lambda: app.window.bridge.companion.memories("pinned"))
    app.window.memory.search.setText("Birch")

    def forget(dialog):
        app.until(dialog.list.count)
        assert "I work at Birch." in dialog.list.item(0).text()
        app.click("Forget for good")
        app.see("Memories erased: 1.")
        app.click("Close")

    app.in_dialog("Forget…", forget)
    app.until(lambda: "Birch" not in app.text())


def test_a_preview_that_outlives_its_dialog_is_dropped(app, monkeypatch):
    closed, companion, answered = threading.Event(), app.window.bridge.companion, []
    preview = companion.preview_forget("Birch")
    monkeypatch.setattr(companion, "preview_forget", lambda _: closed.wait(60) and preview)
    QTimer.singleShot(0, (dialog := ForgetDialog(app.window, app.window.bridge, "Birch")).reject)
    assert not dialog.ask()
    app.until(lambda: not app.window.findChildren(ForgetDialog))
    closed.set()
    app.window.bridge.run(lambda: time.sleep(0.2), answered.append)
    app.until(lambda: answered)  # an exception in Qt's loop meanwhile would fail the test


def test_import_previews_then_reports(app, tmp_path):
    (tmp_path / "note.md").write_text("Saw puffins.")
    dialog = ImportDialog(app.window, app.window.bridge, tmp_path / "note.md")
    dialog.open()
    app.see("notes: 1 new")
    assert not app.window.bridge.companion.memories()
    app.click("Import")
    app.see("Imported 1 from note.md")
    app.click("Close")


def test_it_follows_light_and_dark(app, monkeypatch, qapp):
    shades = []
    for colours in (theme.LIGHT, theme.DARK):
        monkeypatch.setattr(theme, "system_colours", lambda colours=colours: colours)
        qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Unknown)
        shades.append(app.window.grab().toImage().pixelColor(210, 5).name())
    assert shades == [theme.LIGHT.page, theme.DARK.page]


def test_a_reply_cannot_load_an_image(qtbot):
    prose = Prose('![x](/etc/a.png) <img src="/etc/b.png"> <b>bold</b>', markdown=True)
    qtbot.addWidget(prose)
    assert "<img" not in prose.toHtml()
    assert "<b>bold</b>" in prose.toPlainText()


def test_a_reminder_shows_in_today_and_arrives_in_the_chat_with_a_notification(model, launch, monkeypatch):
    told = []
    monkeypatch.setattr("companion_ui.notify.shutil.which", lambda name: name)
    monkeypatch.setattr("companion_ui.notify.QProcess.startDetached", lambda _, arguments: told.append(arguments[-1]))
    monkeypatch.setattr("companion.agent.scheduler._REMIND_SECONDS", 0.1)
    app = launch()
    app.begin()
    app.say(model.reminder("in 2 hours", "call the bank"))
    app.say(model.reminder("in 1 second", "<b>stretch</b>"))
    app.see("Reminder: <b>stretch</b>")
    assert told == ["Reminder: &lt;b&gt;stretch&lt;/b&gt;"]
    app.click("Today")
    app.see("Inbox")
    assert "call the bank" in app.text()
    app.click("Cancel")
    app.until(lambda: "call the bank" not in app.text())
    assert app.window.bridge.companion.reminders() == []


def test_today_shows_the_plan_and_takes_a_mood_and_a_pause(model, launch):
    (user := launch()).begin()
    user.say(model.tells("I love chess.", "interest", topic="chess"))
    user.window.bridge.companion.tick()
    user.click("Today")
    user.see("Read about “Chess”")
    user.see("You said “I love chess.”")
    user.click("Stressed")
    user.until(lambda: user.window.bridge.companion.today().mood == "stressed")
    user.click("Pause")
    user.see("It is paused.")


def test_the_journal_view_follows_links_and_shows_evidence(model, launch):
    (user := launch()).begin()
    user.say("My sister Dana moved to Leeds.")
    user.click("Journal")
    user.see("You told me “My sister Dana moved to Leeds.”")
    user.window.journal.page.anchorClicked.emit(QUrl("evidence:m2"))
    user.see("Memory 2,")
    user.click("Check")
    user.see("claims have their evidence")
    user.click("Index")
    user.see("The journal of Sprite")


def test_the_self_can_be_edited_measured_and_undone(model, launch):
    def rewrite(dialog):
        dialog.findChild(QPlainTextEdit).setPlainText("Grumpy.")
        user.click("Save")

    (user := launch()).begin()
    user.click("Self")
    user.in_dialog("Edit…", rewrite)
    user.see("+ personality: Grumpy.")
    user.click("Measure now")
    user.see("It is still itself")
    user.click("Undo")
    user.see("You undid revision 2.")
