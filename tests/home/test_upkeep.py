import threading
from datetime import timedelta


def test_the_models_unload_when_idle_and_come_back_on_need(companion, model, encoder, clock):
    companion.pause()
    companion.say("I took up rowing.")
    companion.tick()
    clock.advance(timedelta(minutes=29))
    companion.tick()
    assert (model.loaded, encoder.loaded) == (True, True)
    clock.advance(timedelta(minutes=1))
    companion.tick()
    assert (model.loaded, encoder.loaded) == (False, False)
    assert "rowing" in repr(model.saved)
    assert companion.say("Back").text


def test_start_does_upkeep_in_the_background(companion, encoder, eventually):
    companion.remember("I took up rowing.")
    companion.start()
    eventually(lambda: encoder.embedded)
    assert encoder.embedded == ["user: I took up rowing."]


def test_opening_loads_no_model(companion, model, encoder):
    companion.remember("I took up rowing.")
    assert (model.loaded, encoder.loaded) == (False, False)


def test_closing_twice_or_before_the_start_leaves_nothing_running(companion):
    before = set(threading.enumerate())
    companion.start()
    companion.close()
    companion.close()
    companion._app.scheduler.start(with_model=True)
    assert [thread for thread in set(threading.enumerate()) - before if thread.name == "APScheduler"] == []
