import psutil

from companion.agent import speaker
from companion.config import change_setting
from companion.model.protocol import Sampling


def test_meet_talk_survive_a_killed_model_and_come_back(gguf, launch, home, monkeypatch):
    change_setting(home, "chat.reply_tokens", 16)
    app = launch()
    app.until(lambda: app.window.first_run)
    app.window.first_run.model.choose("smollm2-135m")
    app.begin()
    assert app.window.bridge.companion.history()[0].voice == "self"

    with monkeypatch.context() as patch:
        patch.setattr(speaker, "Sampling", lambda *_, **__: Sampling(3000, grammar='root ::= "la " root'))
        app.send("My sister Dana just moved to Porto.")
        app.see("la la")
        next(child for child in psutil.Process().children() if "companion.model.engine" in child.cmdline()).kill()
        app.see("The model process was killed")
    assert app.window.bridge.companion.recall("sister", k=1)[0].text == "My sister Dana just moved to Porto."

    app = launch()
    app.see("Your last message has no reply yet.")
    app.see("Ready")
    app.say("Where does my sister live?")
    assert [memory.text for memory in app.window.chat.last_reply.recalled] == ["My sister Dana just moved to Porto."]
    app.window.bridge.wait_until_closed()
    assert not psutil.Process().children()
