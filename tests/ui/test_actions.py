import threading
from datetime import UTC, datetime

import pytest
from companion_ui.messages import Divider
from companion_ui.receipts import ReceiptCard
from PySide6.QtCore import QDate, Qt, QTime
from PySide6.QtWidgets import QApplication

from companion import Companion, InputError, ModelError
from companion.api import Action, Home, Reply

EGGS = "Put eggs on my shopping list"
FORGET = "Forget that"


@pytest.fixture
def app(model, launch):
    model.calls(EGGS, 'add_items(list="shopping", items=["eggs"])')
    model.calls(FORGET, 'forget(about="")')
    (driver := launch()).begin()
    return driver


def cards(app):
    rows = app.window.chat.transcript.rows
    return [card for row in rows for card in row.widget.findChildren(ReceiptCard) if card.isVisible()]


def captions(app):
    return [card.caption.text() for card in cards(app)]


def dividers(app):
    return sum(isinstance(row.widget, Divider) for row in app.window.chat.transcript.rows)


def items(app):
    return [(item.list, item.text) for item in app.window.bridge.companion.list_items()]


def activate(app):
    app.window.activateWindow()
    app.until(lambda: QApplication.activeWindow() is app.window)


def action(status, receipt):
    return Action("tool", {}, status, datetime.now(UTC), receipt)


def reply(words, *receipts):
    return Reply(words, receipts, (), "complete")


# Cards


def test_an_action_is_a_card_that_can_be_undone_and_returns_after_a_restart(app, launch):
    app.say(EGGS)
    assert (captions(app), "eggs" in cards(app)[0].prose.toPlainText()) == (["Done"], True)
    assert "eggs" not in app.window.chat.last_reply.prose.text
    app = launch()
    app.click("Undo")
    app.see("Undone")
    assert (items(app), app.can_click("Undo")) == ([], False)
    app = launch()
    app.until(lambda: captions(app) == ["Undone"])


def test_words_that_claim_an_action_get_no_card(app, model):
    model.script["chat"] = "> **Done** and dusted."
    app.say("Hello")
    assert cards(app) == []


def test_a_card_shows_as_it_happens_and_the_final_words_replace_the_streamed(app, monkeypatch):
    seen, failed = threading.Event(), action("failed", "There is no such list.")

    def say(text, on_text, stop, on_action, **_):
        on_action(failed)
        seen.wait(60)
        on_text("I have added it.")
        return reply("", failed)

    monkeypatch.setattr(app.window.bridge.companion, "say", say)
    app.send("Go")
    app.see("There is no such list.")
    prose = app.window.chat.last_reply.prose
    assert (app.window.chat.composer.busy, prose.isVisible()) == (True, False)
    seen.set()
    app.idle()
    assert (captions(app), prose.isVisible(), app.can_click("Undo")) == (["Not done"], False, False)


def test_a_card_stays_when_the_words_after_it_fail(app, monkeypatch):
    def fail_after_acting(text, on_text, stop, on_action, **_):
        on_action(action("done", "Added eggs."))
        raise ModelError("The model has died.")

    monkeypatch.setattr(app.window.bridge.companion, "say", fail_after_acting)
    app.say("Go")
    app.see("The model has died.")
    app.until(lambda: captions(app) == ["Done"])


def test_an_undo_that_fails_says_why_and_can_be_tried_again(app, monkeypatch):
    def refuse(_):
        raise InputError("That has changed since.")

    app.say(EGGS)
    monkeypatch.setattr(app.window.bridge.companion, "undo", refuse)
    app.click("Undo")
    app.see("That has changed since.")
    assert (captions(app), app.can_click("Undo")) == (["Done"], True)


def test_yes_gives_consent_and_what_was_forgotten_leaves_the_chat(app):
    app.say("My locker is zanzibar.")
    app.say(FORGET)
    assert captions(app) == ["Needs your word"]
    app.click("Yes")
    app.until(lambda: "Done" in captions(app) and "zanzibar" not in app.text())
    assert ("Forgotten" in app.text(), app.can_click("Yes")) == (True, False)


def test_no_declines_even_after_a_reload(app):
    app.say("My locker is zanzibar.")
    app.say(FORGET)
    with app.qtbot.waitSignal(app.window.chat.transcript.reloaded):
        app.window.chat.reload()
    app.click("No")
    app.idle()
    app.until(lambda: "Needs your word" not in captions(app))
    app.see("My locker is zanzibar.")
    assert app.window.bridge.companion.history(2)[0].text == "No"


def test_only_the_latest_reply_can_be_answered(app):
    app.say("My locker is zanzibar.")
    app.say(FORGET)
    assert app.can_click("Yes")
    app.say("Hello")
    assert not app.can_click("Yes")


# The trace


def test_why_is_offered_once_the_trace_is_turned_on(app, launch, home):
    app.say("Hello")
    assert not app.can_click("Why?")
    app.click("Settings")
    app.window.settings.fields["chat.trace"].click()
    app.until(lambda: Home(home).settings().chat.trace)
    (app := launch()).see("Hello")
    app.say(EGGS)
    before = app.text()
    app.click("Why?")
    app.until(lambda: len(app.text()) > len(before))


# A new conversation


def test_a_new_conversation_is_divided_off_and_the_model_starts_afresh(app, model):
    app.say("Mmm zanzibar")
    app.click("New conversation")
    app.until(lambda: dividers(app) == 1)
    assert not app.can_click("Retry")
    app.say("Hello")
    assert not any("zanzibar" in message.text for message in model.chats[-1].messages[1:-1])
    with app.qtbot.waitSignal(app.window.chat.transcript.reloaded):
        app.window.chat.reload()
    app.see("Mmm zanzibar")
    assert dividers(app) == 1


def test_ctrl_n_works_from_any_view_and_twice_draws_one_divider(app):
    activate(app)
    app.click("Today")
    for _ in range(2):
        app.qtbot.keyClick(app.window, Qt.Key.Key_N, Qt.KeyboardModifier.ControlModifier)
        app.idle()
    assert (app.window.chat.isVisible(), dividers(app)) == (True, 1)


# Today


def test_a_list_is_started_added_to_edited_and_ticked_off_by_hand(app):
    def start(dialog):
        dialog.name.setText("packing")
        app.enter("First item", "<b>socks</b>")
        app.until(dialog.isHidden)

    app.click("Today")
    app.in_dialog("New list…", start)
    app.see("<b>socks</b>")
    app.enter("Add to packing", "hat")
    app.click("Edit hat")
    app.enter("Item", "sun hat")
    app.see("sun hat")
    app.click("Tick off <b>socks</b>")
    app.until(lambda: items(app) == [("packing", "sun hat")])
    app.click("Tick off <b>socks</b>")
    app.until(lambda: len(items(app)) == 2)
    app.click("Tick off sun hat")
    app.until(lambda: len(items(app)) == 1)
    app.click("Chat")
    app.click("Today")
    assert "sun hat" not in app.text()


def test_a_change_from_elsewhere_shows_and_keeps_the_focus_and_what_is_typed(app):
    activate(app)
    app.say(EGGS)
    app.click("Today")
    app.see("Shopping")
    (entry := app.window.today.lists.cards["shopping"].entry).setFocus()
    app.qtbot.keyClicks(entry, "mil")
    app.window.bridge.companion.add_item("shopping", "bread")
    app.see("bread")
    assert (entry.text(), entry.hasFocus()) == ("mil", True)
    app.qtbot.keyClick(entry, Qt.Key.Key_Backtab)
    assert QApplication.focusWidget().accessibleName() == "Edit bread"


def test_escape_leaves_an_item_as_it_was(app):
    app.say(EGGS)
    app.click("Today")
    app.click("Edit eggs")
    entry = app.window.today.lists.cards["shopping"].rows[0].entry
    app.qtbot.keyClicks(entry, "ham")
    app.qtbot.keyClick(entry, Qt.Key.Key_Escape)
    assert (entry.isVisible(), items(app)) == (False, [("shopping", "eggs")])


def test_a_reminder_is_added_and_edited_by_hand(app):
    year = QDate.currentDate().year() + 1

    def fill(text, hour, repeat):
        def steps(dialog):
            dialog.date.setDate(QDate(year, 3, 9))
            dialog.time.setTime(QTime(hour, 30))
            dialog.repeat.setCurrentText(repeat)
            app.enter("Remind me to", text)
            app.until(dialog.isHidden)

        return steps

    def facts():
        return [(r.text, r.due.replace(tzinfo=None), bool(r.repeats)) for r in app.window.bridge.companion.reminders()]

    app.click("Today")
    app.in_dialog("Add a reminder…", fill("call *Bo*", 17, "Never"))
    app.see("call *Bo*")
    app.in_dialog("Edit…", fill("call Al", 18, "Never"))
    app.see("call Al")
    due = datetime.fromisoformat(f"{year}-03-09T18:30")
    assert facts() == [("call Al", due, False)]
    app.in_dialog("Edit…", fill("call Al", 18, "Every day"))
    assert facts() == [("call Al", due, True)]


def test_a_refused_reminder_keeps_its_dialog_open_with_the_reason(app, monkeypatch):
    def refuse(*_):
        raise InputError("That time has passed.")

    def steps(dialog):
        app.enter("Remind me to", "call Bo")
        app.see("That time has passed.")
        assert (dialog.isVisible(), dialog.text.text()) == (True, "call Bo")

    monkeypatch.setattr(app.window.bridge.companion, "add_reminder", refuse)
    app.click("Today")
    app.in_dialog("Add a reminder…", steps)


# The better model


@pytest.mark.parametrize(("answer", "used"), [("Use it", "smollm3-3b"), ("Not now", "smollm2-1.7b")])
def test_the_better_model_is_offered_with_its_terms_until_answered(app, launch, home, monkeypatch, answer, used):
    Home(home).use_model("smollm2-1.7b")
    offers = ["smollm3-3b"]
    monkeypatch.setattr(Companion, "better_model", lambda _: offers.pop() if offers else None)
    (app := launch()).see("SmolLM3 3B is a better model")
    app.say("Hello")
    assert all(part in app.text() for part in ("1.9 GB", "Apache-2.0"))
    app.click(answer)
    app.until(lambda: Home(home).model() == used)
    assert "better model" not in app.text()
