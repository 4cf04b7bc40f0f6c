from datetime import timedelta

import pytest
from companion_ui.transcript import MOST_WIDGETS, PAGE

from companion import Companion


@pytest.fixture
def app(model, launch, home, clock):
    model.script |= {"insight": "Nothing."}
    with Companion.open(home, clock=clock) as companion:
        for number in range(120):
            companion.say(f"Message {number}!")
            clock.advance(timedelta(hours=1))
        companion.pause()
    (driver := launch()).see("Message 119!")
    driver.idle()
    return driver


def page_until(app, action, condition):
    transcript, most = app.window.chat.transcript, 0

    def step():
        nonlocal most
        bar, most = transcript.verticalScrollBar(), max(most, len(transcript.rows))
        bar.triggerAction(getattr(bar.SliderAction, action))
        ids = [row.memory_id for row in transcript.rows if row.memory_id]
        assert ids == list(range(ids[0], ids[-1] + 1))
        return condition()

    app.until(step)
    assert most <= MOST_WIDGETS + 2 * PAGE


def test_the_whole_history_scrolls_past_in_order_with_few_widgets(app):
    page_until(app, "SliderPageStepSub", lambda: "Monday 4 January 2027" in app.text() and "Message 0!" in app.text())
    assert "Message 119!" not in app.text()
    page_until(app, "SliderPageStepAdd", lambda: app.window.chat.transcript.at_end)
    assert app.text().count("Message 119!") == 1


def test_loading_does_not_move_what_is_being_read(app):
    transcript = app.window.chat.transcript
    app.until(lambda: len(transcript.rows) > PAGE and not transcript._filling.isActive())
    count, first = len(transcript.rows), transcript.rows[0].widget
    transcript.verticalScrollBar().triggerAction(transcript.verticalScrollBar().SliderAction.SliderToMinimum)
    place = first.mapTo(app.window, first.rect().topLeft())
    app.until(lambda: len(transcript.rows) >= count + PAGE and not transcript._filling.isActive())
    app.until(lambda: first.mapTo(app.window, first.rect().topLeft()) == place)


def test_a_message_sent_from_far_back_lands_at_the_end(app):
    page_until(app, "SliderPageStepSub", lambda: not app.window.chat.transcript.at_end)
    app.say("The newest")
    app.see("Message 119!")
    assert app.text().count("The newest") == 1
    assert app.window.chat.transcript.rows[-2].widget.prose.text == "The newest"
