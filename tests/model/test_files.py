import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from companion.errors import CancelledError, ModelError
from companion.model.catalogue import Hardware, Source, default_model
from companion.model.download import download
from companion.model.engine.reasoning import Visible, close_open_block

DATA = bytes(range(256)) * 12_000
SOURCE = Source("maker/model", "main", ("model.gguf",))


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer(self.server.status, len(DATA))

    def do_GET(self):
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.server.starts.append(start)
        self.answer(206, len(DATA) - start)
        self.wfile.write(self.server.data[start:][: self.server.most])

    def answer(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.send_header("ETag", hashlib.sha256(DATA).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.starts, server.data, server.status, server.most = [], DATA, 200, None
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def cancel(_):
    raise CancelledError


def test_a_download_resumes_and_is_not_repeated(hub, tmp_path):
    with pytest.raises(CancelledError):
        download(SOURCE, tmp_path, cancel)
    assert not (tmp_path / "model.gguf").exists()
    download(SOURCE, tmp_path, lambda _: None)
    download(SOURCE, tmp_path, cancel)
    assert ((tmp_path / "model.gguf").read_bytes(), hub.starts) == (DATA, [0, 1 << 20])


def test_a_dropped_connection_is_picked_up(hub, tmp_path):
    hub.most = (1 << 20) + 5
    download(SOURCE, tmp_path, lambda _: None)
    assert (tmp_path / "model.gguf").read_bytes() == DATA


def test_a_damaged_download_is_never_kept(hub, tmp_path):
    hub.data = DATA[::-1]
    with pytest.raises(ModelError, match="wrong checksum"):
        download(SOURCE, tmp_path, lambda _: None)
    assert not list(tmp_path.iterdir())


def test_a_model_that_cannot_be_fetched_is_named_and_the_next_is_offered(hub, cli, tmp_path, monkeypatch):
    hub.status = 403
    monkeypatch.setenv("COMPANION_MODELS", str(tmp_path / "models"))
    assert "init --model smollm3-3b" in cli("init", "--model", "qwen3-4b").err
    assert cli("init", "--model", "qwen3-4b", "--no-fetch").code == 0
    ran = cli("say", "Hello there")
    assert ran.code == 2
    assert all(part in ran.err for part in ("Qwen3-4B-GGUF: the hub answered 403", "Apache-2.0", "model smollm3-3b"))
    assert "Hello there" in cli("journal").out


@pytest.mark.parametrize(
    ("hardware", "name"),
    [
        ((8, 4, False), "smollm2-1.7b"),
        ((8, 4, True), "smollm2-1.7b"),
        ((2, 7.8, False), "smollm3-3b"),
        ((6, 24, False), "smollm3-3b"),
        ((2, 8, True), "qwen3-4b"),
    ],
)
def test_the_default_suits_the_hardware(hardware, name):
    assert default_model(Hardware(*hardware)) == name


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (["<think>", "hm", "</think>", "\n\n", "Hi"], "Hi"),
        (list("<think>a < b</think> So 1 < 2 <"), "So 1 < 2 <"),
        (["<think>", "never closed"], ""),
        (["<|channel|>", "analysis", "<|message|>", "hm", "<|channel|>", "final", "<|message|>", "Hi"], "Hi"),
        (["Hi", "<|message|>", "!"], "Hi!"),
    ],
)
def test_reasoning_is_hidden(pieces, shown):
    visible = Visible({"<|channel|>", "<|message|>"})
    assert "".join(map(visible.feed, pieces)) + visible.finish() == shown


def test_a_block_opened_by_the_template_is_closed():
    assert close_open_block("assistant\n<think>\n").rstrip().endswith("</think>")
