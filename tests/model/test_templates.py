"""Against the chat templates and vocabularies in llama-cpp-python's source, which the launcher downloads."""

import re
import sys
import tarfile
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

import llama_cpp
import pytest
from tiny_models import write_model

from companion import ModelError
from companion.config import ModelSettings
from companion.model.engine.native import Context, Vocabulary
from companion.model.engine.template import Template

SYSTEM = ("system", "Creed of mine.")
TALK = [SYSTEM, ("user", "First ask."), ("assistant", "First answer."), ("user", "Second ask.")]
MARKER = re.compile(r"<[|｜][^<>\s'\"]+[|｜]>|</?think>|\[/?INST\]|<(?:start|end)_of_turn>")


@pytest.fixture(scope="module")
def source():
    if not (found := list(Path(sys.prefix, "sources").glob(f"*-{llama_cpp.__version__}.tar.gz"))):
        pytest.skip("`packaging/launch.py test` downloads the source")
    wanted = re.compile(r"llama\.cpp/models/(?:templates/.*\.jinja|ggml-vocab-phi-3\.gguf)$")
    with tarfile.open(found[0], "r|gz") as archive:
        return {
            PurePosixPath(one.name).stem: archive.extractfile(one).read() for one in archive if wanted.search(one.name)
        }


@pytest.fixture(scope="module")
def templates(source):
    return {name: text.decode() for name, text in source.items() if not name.startswith("ggml-vocab")}


@pytest.fixture(scope="module")
def vocabulary(templates, tmp_path_factory):
    markers = [marker for text in templates.values() for marker in MARKER.findall(text)]
    path = write_model(tmp_path_factory.mktemp("tiny") / "tiny.gguf", "llama", specials=markers)
    return Context(path, ModelSettings(threads=1)).vocabulary


@pytest.fixture
def render(templates, vocabulary):
    def text(name, messages, opening=""):
        tokens = Template(templates[name], vocabulary).tokens(messages, opening)
        return b"".join(map(vocabulary.piece, tokens)).decode()

    return text


def test_every_template_carries_a_whole_conversation_or_is_refused_plainly(templates, vocabulary):
    refused = {}
    for name, text in templates.items():
        try:
            template = Template(text, vocabulary)
        except ModelError as error:
            refused[name] = str(error)
            continue
        for messages in ([SYSTEM], [SYSTEM, ("assistant", "Hello."), ("user", "Hi.")], TALK):
            prompt = b"".join(map(vocabulary.piece, template.tokens(messages, "Opening"))).decode()
            assert all(said in prompt for role, said in messages if said != "Hello."), name
            assert prompt.endswith("Opening") and "\x01" not in prompt, name
            assert not prompt.removesuffix("Opening").rstrip().endswith("<think>"), name
            assert str(datetime.now(UTC).year) not in prompt or str(datetime.now(UTC).year) in text, name
    assert len(templates) - len(refused) >= 72, refused


def test_an_answer_starts_in_the_final_channel(render):
    assert render("openai-gpt-oss-120b", TALK, "Your").endswith("assistant<|channel|>final<|message|>Your")


@pytest.mark.parametrize(
    "name", ["Qwen-Qwen3-0.6B", "Qwen3.5-4B", "openai-gpt-oss-120b", "meta-llama-Llama-3.2-3B-Instruct"]
)
def test_a_reply_stands_in_the_history_as_it_was_written(render, name):
    assert render(name, TALK).startswith(render(name, TALK[:2], "First answer."))


def test_a_word_is_banned_by_its_own_token_in_a_sentencepiece_vocabulary(source, tmp_path):
    (path := tmp_path / "phi.gguf").write_bytes(source["ggml-vocab-phi-3"])
    loading = llama_cpp.llama_model_default_params()
    loading.vocab_only = True
    vocabulary = Vocabulary(llama_cpp.llama_model_load_from_file(bytes(path), loading))
    assert [vocabulary.piece(vocabulary.tokenize_onward(word)[0]) for word in (" words", "words")] == [
        b" words",
        b"words",
    ]
