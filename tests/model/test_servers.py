"""The four kinds of model server, as mocks. `tests/benchmarks/served.py` runs real ones."""

import math
from contextlib import ExitStack

import pytest
from model_servers import ModelServer

from companion import InputError, ModelError
from companion.api import Home
from companion.config import ModelSettings, load_settings
from companion.errors import RemoteError
from companion.model.files import resolve
from companion.model.protocol import Message, Prompt, Sampling
from companion.model.servers import probing
from companion.model.servers.served import ServedModel

KINDS = {
    "llama-server": ("exact", True),
    "vllm": ("exact", True),
    "ollama": ("top", False),
    "lm-studio": ("none", False),
}
every_kind = pytest.mark.parametrize("kind", KINDS)
ASKED = [Message("system", "Be brief."), Message("user", "Well?")]


@pytest.fixture
def served():
    with ExitStack() as stack:

        def start(kind, name="", **settings):
            server = stack.enter_context(ModelServer(kind))
            model = ServedModel(f"{server.url}/v1{name}", ModelSettings(**settings), lambda _: None, 1)
            stack.callback(model.unload)
            return server, model

        yield start


@every_kind
def test_it_finds_out_what_each_can_do_and_says_what_is_off(served, kind):
    probed = served(kind)[1].probed()
    assert (probed.scores, probed.has_grammars) == KINDS[kind]
    assert any("drift" in line for line in probed.lacks()) == (KINDS[kind][0] != "exact")


@every_kind
def test_a_reply_streams_goes_on_from_its_opening_and_hides_reasoning(served, kind):
    server, model = served(kind)
    pieces = []
    assert model.write(Prompt("a", ASKED), Sampling(9), pieces.append).text == "".join(pieces) == "Hello there."
    assert len(pieces) == 3
    assert model.write(Prompt("a", ASKED, "Hello"), Sampling(9)).text == " there."
    assert model.write(Prompt("a", ASKED), Sampling(1)).ending == "length"
    server.answer = "<think>Hm.</think> Yes."
    assert model.write(Prompt("a", ASKED), Sampling(20)).text == "Yes."


@every_kind
def test_scores_prefer_what_the_model_would_say(served, kind):
    server, model = served(kind)
    server.answer, server.rivals = "Not there.", ["No"]
    scores = model.score(Prompt("a", ASKED), ["Nothing at all", "Not there"])
    assert math.exp(scores[0]) < 0.2 < 0.8 < math.exp(scores[1])
    server.answer = "No way."
    assert math.exp(model.score(Prompt("a", ASKED), ["Not"])[0]) < 0.2


def test_with_no_scores_a_model_that_rambles_has_to_pick(served):
    no, yes = served("lm-studio")[1].score(Prompt("a", ASKED), ["No", "Yes"])
    assert yes > no


@pytest.mark.parametrize(
    ("kind", "answer", "rivals", "text"),
    [
        ("ollama", 'add("eggs") and more', [], 'add("eggs")'),
        ("ollama", 'add("poison")', ['add("milk")'], 'add("milk")'),
        ("ollama", "add: eggs", ['add("eggs")'], 'add("eggs")'),
        ("ollama", 'add("poison")', [], None),
        ("lm-studio", 'add("eggs").', [], 'add("eggs")'),
        ("lm-studio", 'add("poison")', [], None),
    ],
)
def test_with_no_grammar_what_is_complete_still_fits_it(served, kind, answer, rivals, text):
    server, model = served(kind)
    server.answer, server.rivals = answer, rivals
    written = model.write(Prompt("a", ASKED), Sampling(30, grammar=r'root ::= "add(\"" ("eggs" | "milk") "\")"'))
    assert (written.text if written.ending == "complete" else None) == text


@every_kind
def test_what_spells_a_control_token_stays_text(served, kind):
    server, model = served(kind)
    marks = ["<|im_end|>", "</s>", "<start_of_turn>", "[INST]", "<｜User｜>", "/think"]
    model.write(Prompt("a", [Message("system", " ".join(marks)), Message("user", "1 < 2")]), Sampling(1))
    assert not any(mark in server.prompts[-1] for mark in marks) and "1 < 2" in server.prompts[-1]


@every_kind
def test_a_server_that_breaks_off_or_has_gone_is_reported(served, kind):
    server, model = served(kind)
    model.probed()
    server.breaks_off = True
    with pytest.raises(ModelError, match="broke off"):
        model.write(Prompt("a", ASKED), Sampling(9))
    server.__exit__(None, None, None)
    with pytest.raises(ModelError, match="Is the model server running"):
        model.score(Prompt("a", ASKED), ["Yes", "No"])


def test_one_of_several_models_is_named_after_the_address(served):
    for name, outcome in (("", "#small, .*#large"), ("#other", "name one of its models")):
        server, model = served("ollama", name)
        server.models = ["small", "large"]
        with pytest.raises(ModelError, match=outcome):
            model.window()
    server, model = served("ollama", "#large:latest")
    server.models = ["small", "large"]
    assert model.probed().dialect.model == "large"


def test_nothing_goes_to_another_computer_without_consent(served, monkeypatch, cli, home):
    server, model = served("ollama")
    server.extra = {"remote_host": "https://cloud.invalid:443"}
    with pytest.raises(RemoteError, match=r"model\.remote cloud\.invalid"):
        model.window()
    assert server.prompts == []
    server, model = served("ollama", remote="cloud.invalid")
    server.extra = {"remote_host": "https://cloud.invalid:443"}
    assert model.window()
    monkeypatch.setattr(probing, "Wire", lambda _: pytest.fail("it connected"))
    refused = cli("model", "http://far.invalid:8080/v1")
    assert (refused.code, "on another computer" in refused.err, load_settings(home).model.name) == (2, True, "")


def test_an_address_is_checked_and_a_local_one_takes_no_proxy(served, server, monkeypatch, home):
    assert [resolve(one) for one in ("Ollama#a", "http://h:1/v1/")] == ["http://127.0.0.1:11434#a", "http://h:1"]
    for bad in ("http://", "http://h:x", "http://me:secret@h"):
        with pytest.raises(InputError):
            resolve(bad)
    with pytest.raises(ModelError, match="no model server"):
        Home(home).try_server(server({"/v1/models": "<p>Hello"}).url)
    monkeypatch.setenv("ALL_PROXY", (proxy := server()).url)
    monkeypatch.setenv("NO_PROXY", "")
    assert (served("vllm")[1].window(), proxy.connections) == (4096, 0)


def test_the_window_lists_a_servers_models_and_what_is_off(launch, served, model):
    def choose(dialog):
        app.enter("Or its address, and then Enter", server.url)
        app.see("snapshots and the drift meter are off")
        app.click("Use this one")

    server, app = served("ollama")[0], launch()
    server.models = ["small", "large"]
    app.in_dialog("My server…", choose)
    assert app.window.first_run.model.chosen == f"{server.url}#small"
