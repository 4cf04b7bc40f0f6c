import pytest
from tiny_models import CHATML, write_model

from companion import ModelError
from companion.config import ModelSettings
from companion.model.engine.devices import CPU, free_bytes, layers_that_fit
from companion.model.llama import LlamaModel
from companion.model.protocol import Message, Prompt, Sampling

CREED = Message("system", "Be kind, and keep your word. " * 5)
TALK = [Message(role, f"Turn {n} of a long talk.") for n in range(8) for role in ("user", "assistant")]
ANSWERS = ["Yes", "No", "Perhaps"]


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPANION_MODELS", str(tmp_path / "models"))
    started = []

    def model(architecture, saved=None, template=CHATML):
        if not (path := tmp_path / f"{architecture}.gguf").exists():
            write_model(path, architecture, template)
        started.append(LlamaModel(lambda: path, ModelSettings(threads=1), saved, (calls := []).append, None))
        return started[-1], calls

    yield model
    for one in started:
        one.unload()


def ask(text, *before, name="chat", fixed=0):
    return Prompt(name, [CREED, *before, Message("user", text)], fixed=fixed)


@pytest.mark.parametrize("architecture", ["llama", "gemma3", "lfm2"])
def test_whatever_is_cached_the_answer_is_that_of_a_fresh_model(start, tmp_path, architecture):
    prompts = [ask("Next", *TALK), ask("After a trim"), ask("One", name="judge", fixed=1), ask("Half", *TALK[:6])]
    model, _ = start(architecture)
    model.write(ask("Hello", *TALK), Sampling(5))
    model.save([CREED, *TALK], tmp_path / "saved")
    restarted, calls = start(architecture, tmp_path / "saved")
    for prompt in prompts:
        fresh = start(architecture)[0].score(prompt, ANSWERS)
        for used in (model, restarted):
            assert used.score(prompt, ANSWERS) == pytest.approx(fresh, abs=0.03)
    assert calls[0].evaluated_tokens < calls[0].prompt_tokens / 10


def test_a_hybrid_model_reads_a_prompts_examples_once(start):
    model, calls = start("lfm2")
    for plan in ("First", "Second", "Third"):
        model.score(ask(plan, *TALK, name="guard"), ANSWERS)
    assert [call.evaluated_tokens < call.prompt_tokens / 10 for call in calls] == [False, True, True]


def test_a_template_that_raises_fails_that_request_alone(start):
    fussy = "{% if 'fuss' in messages[-1].content %}{{ raise_exception('no fuss') }}{% endif %}" + CHATML
    model, _ = start("llama", template=fussy)
    for refused in (model.count, lambda messages: model.score(Prompt("chat", messages), ANSWERS)):
        with pytest.raises(ModelError, match="refused this conversation: no fuss"):
            refused([Message("user", "fuss")])
    assert model.loaded and model.count([CREED])


def test_layers_go_to_the_gpu_by_its_free_memory():
    assert free_bytes([CPU]) > 1 << 30
    assert [layers_that_fit(free << 20, 3000 << 20, 36) for free in (8000, 2100, 300)] == [-1, 18, 0]
