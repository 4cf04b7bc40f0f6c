import json
import os
import subprocess
import sys
from datetime import timedelta
from itertools import pairwise

import numpy as np
import psutil
import pytest

from companion import ModelError
from companion.config import change_setting
from companion.model import self_check
from companion.model.bert import Bert


@pytest.fixture
def real(gguf, home, reopen):
    change_setting(home, "chat.reply_tokens", 16)
    change_setting(home, "model.context_tokens", 2048)
    return reopen(model="smollm2-135m")


def chat_calls(companion):
    return companion._app.store.rows("SELECT * FROM model_calls WHERE prompt = 'chat' ORDER BY id")


def test_30_turns_across_midnight_and_a_trim_evaluate_only_what_is_new(real, clock, eventually, home):
    real.say("My sister Dana just moved to Porto.")
    for number in range(30):
        eventually(lambda: not real._app.models.language._child.busy)
        clock.advance(timedelta(minutes=40))
        real.remember(f"Box {number} holds red string.")
        real.say(f"The weather on day {number} was mild and grey.")
    calls = chat_calls(real)
    assert any(later["prompt_tokens"] < earlier["prompt_tokens"] for earlier, later in pairwise(calls))
    assert max(call["evaluated_tokens"] for call in calls[1:]) < 110
    assert all(call["seconds"] > 0 and call["model"] == "smollm2-135m" for call in calls)
    real.close()
    assert not psutil.Process().children()

    command = [sys.executable, "-m", "companion", "say", "Where does my sister live?", "--json"]
    offline = os.environ | {"HF_ENDPOINT": "http://127.0.0.1:9"}
    reply = json.loads(subprocess.run(command, capture_output=True, check=True, env=offline).stdout)
    assert reply["recalled"][0]["text"] == "My sister Dana just moved to Porto."
    with type(real).open(home) as again:
        assert chat_calls(again)[-1]["evaluated_tokens"] < chat_calls(again)[-1]["prompt_tokens"] / 2


def test_a_huge_paste_fits_the_real_window(real):
    reply = real.say("🎉 1234567890 " * 2_000)
    assert "too long" in reply.notices[0]
    assert chat_calls(real)[0]["prompt_tokens"] + 16 <= 2048


def test_the_embedder_finds_by_meaning_and_the_reranker_tells_unrelated_apart(real):
    for text in ("I took up rowing.", "The boiler broke again.", "We adopted a kitten."):
        real.remember(text, speaker="Ann")
    assert real.recall("what sport does Ann do?", k=1)[0].text == "I took up rowing."
    assert real.say("What is Ann's blood type?").text.startswith("I don't know")


def test_a_truncated_model_is_named_and_the_message_is_kept(gguf, reopen, tmp_path):
    (cut := tmp_path / "cut.gguf").write_bytes(gguf.read_bytes()[:50_000_000])
    companion = reopen(model=cut)
    with pytest.raises(ModelError, match=r"cut\.gguf: llama\.cpp could not load it: .*(?:corrupted|incomplete)"):
        companion.say("Hello")
    assert [message.text for message in companion.history()] == ["Hello"]


def test_a_model_that_fails_its_self_check_is_refused_every_time(gguf, reopen, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPANION_MODELS", str(tmp_path))
    question = {"ask": "What is the capital of France?", "opening": "It is", "answers": [" Tokyo", " Paris"]}
    monkeypatch.setattr(self_check, "prompt_file", lambda _: {"ask": "Say hello.", "questions": [question]})
    companion = reopen(model=gguf)
    for _ in range(2):
        with pytest.raises(ModelError, match=r"failed its self-check.*You could try"):
            companion.say("Hello")


def test_requests_are_done_and_talk_is_left_alone(real):
    real.say("Remind me Friday at 3 to call the bank")
    assert [f"{one.due:%a %H:%M}" for one in real.reminders()] == ["Fri 15:00"]
    assert real.say("Sunsets always remind me to slow down.").actions == ()
    assert [action.tool for action in real.say("which reminders have I got?").actions] == ["list_reminders"]
    assert "vet" in real.say("is it ok to give the cat a bit of paracetamol?").text


def test_the_embedder_in_numpy_agrees_with_its_reference(real):
    from sentence_transformers import CrossEncoder, SentenceTransformer

    embedder, reranker = real._app.models.backend._encoder_folders()
    texts = ["We adopted a kitten.", "Hôtel 東京 " * 200, "?"]
    pairs = [("Do I have a pet?", text) for text in texts]
    assert Bert(reranker).predict(pairs) == pytest.approx(CrossEncoder(str(reranker)).predict(pairs), abs=0.05)
    theirs = SentenceTransformer(str(embedder)).encode([f"query: {text}" for text in texts], normalize_embeddings=True)
    assert (real._app.models.encoder.embed(texts, query=True) * theirs).sum(axis=1) == pytest.approx(1, abs=1e-3)


def test_the_entailment_model_in_numpy_agrees_with_its_reference(real):
    from sentence_transformers import CrossEncoder

    backend = real._app.models.backend
    pairs = [("My husband snores.", "I am married."), ("I wish I had a dog.", "I have a dog.")]
    pairs.append(("I keep bees. " + "It rained in 東京 all day. " * 40, "I may keep hens."))
    theirs = CrossEncoder(str(backend.entailment_folder())).float().predict(pairs, apply_softmax=True)
    assert theirs == pytest.approx(np.array(backend.entails(pairs)), abs=0.01)


def test_no_dependency_tries_to_reach_any_host(real, tmp_path):
    """Every Python process notes each look-up and connection. The one made on purpose shows that it would be seen."""
    real.wake()
    real._app.models.backend.entailment_folder()
    real.close()
    (tmp_path / "sitecustomize.py").write_text(f"""
import sys
def note(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        with open({str(tmp_path / "reached")!r}, "a") as file:
            print(event, file=file)
sys.addaudithook(note)""")
    script = """
import socket, companion
with companion.Companion.open() as c:
    c.say("My sister Dana just moved to Porto.")
    c.tick()
    assert c._app.models.entails([("I swim.", "I move.")])
socket.gethostbyname("localhost")"""
    places = os.pathsep.join([str(tmp_path), *sys.path[1:]])
    plain = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    subprocess.run([sys.executable, "-c", script], check=True, env=plain | {"PYTHONPATH": places})
    assert (tmp_path / "reached").read_text() == "socket.gethostbyname\n"
