import hashlib
import json
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from companion.errors import CancelledError, ModelError
from companion.events import unwatched
from companion.model import download as downloading
from companion.model.catalogue import Source, default_model
from companion.model.download import download
from companion.model.files import download_ahead
from companion.model.hardware import Hardware

DATA = bytes(range(256)) * 12_000
SOURCE = Source("maker/model", "main", ("model.gguf",))


class Hub(BaseHTTPRequestHandler):
    """As the real one does, it redirects with the checksum and no size, to a store that has tags of its own."""

    def do_GET(self):
        hub = self.server
        hub.requests.append((self.path, dict(self.headers)))
        if refusal := next((status for word, status in hub.refused.items() if word in self.path), None):
            return self.answer(refusal)
        if hub.hiccups:
            return self.answer(*hub.hiccups.pop(0))
        if urlsplit(self.path).path != "/store":
            return self.answer(307, {"Location": "/store", "X-Linked-Etag": f'"{hashlib.sha256(DATA).hexdigest()}"'})
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if hub.ranges else 0
        hub.starts.append(start)
        self.answer(206 if hub.ranges else 200, {"ETag": '"0-1"', "Content-Length": len(DATA) - start})
        return self.wfile.write(hub.data[start:][: hub.most])

    do_HEAD = do_GET

    def answer(self, status, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        vars(server).update(
            requests=[], starts=[], hiccups=[], pauses=[], refused={}, data=DATA, most=None, ranges=True
        )
        server.handle_error, server.url = lambda *_: None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("COMPANION_MODELS", str(tmp_path / "models"))
        for scheme in ("all", "http", "https", "no"):
            for name in (f"{scheme}_proxy", f"{scheme}_proxy".upper()):
                monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(downloading._Download, "_wait", lambda _, seconds: server.pauses.append(seconds))
        yield server
        server.shutdown()


@pytest.fixture
def fetch(hub, tmp_path):
    def run(tell=unwatched):
        download(SOURCE, tmp_path / "got", tell)
        return (tmp_path / "got/model.gguf").read_bytes()

    return run


def cancel(_):
    raise CancelledError


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_resumes_and_is_not_repeated(hub, fetch, tmp_path, ranges):
    with pytest.raises(CancelledError):
        fetch(cancel)
    assert not (tmp_path / "got/model.gguf").exists()
    hub.ranges = ranges
    assert fetch() == fetch(cancel) == DATA
    assert [start > 0 for start in hub.starts] == [False, ranges]


def test_it_goes_on_for_as_long_as_it_makes_progress(hub, fetch):
    hub.most = 100_000
    assert (fetch(), len(hub.starts)) == (DATA, 31)


def test_it_gives_up_after_minutes_without_any(hub, fetch):
    hub.most = 0
    with pytest.raises(ModelError, match="could not be downloaded"):
        fetch()
    assert 120 < sum(hub.pauses) < 600


def test_it_waits_as_long_as_the_hub_asks(hub, fetch):
    hub.hiccups = [(429, {"Retry-After": "77"}), (429, {"RateLimit": '"resolvers";r=0;t=123'}), (503, {})]
    assert (fetch(), hub.pauses) == (DATA, [77, 123, 4])


def test_a_damaged_download_is_never_kept(hub, fetch, tmp_path):
    hub.data = DATA[::-1]
    with pytest.raises(ModelError, match="wrong checksum"):
        fetch()
    assert not list((tmp_path / "got").iterdir())


@pytest.mark.parametrize(("status", "weights"), [(404, True), (429, False)])
def test_the_weights_are_fetched_only_if_the_gguf_is_not_to_be_had(hub, status, weights):
    hub.refused = {".gguf": status, "config.json": 403}
    with pytest.raises(ModelError):
        download_ahead("smollm2-1.7b", unwatched)
    assert any("config.json" in path for path, _ in hub.requests) == weights


def test_it_goes_through_a_proxy_and_names_one_that_cannot_work(hub, fetch, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.test")
    for proxy, cause in (("socks://127.0.0.1:1", "must start with"), (hub.url.replace("http", "socks5"), "")):
        monkeypatch.setenv("ALL_PROXY", proxy)
        monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.2")
        with pytest.raises(ModelError, match=cause or "could not be downloaded"):
            fetch()
    monkeypatch.setenv("ALL_PROXY", hub.url)
    monkeypatch.delenv("HF_HUB_DOWNLOAD_TIMEOUT")
    assert fetch() == DATA and hub.requests[-1][0] == "http://hub.test/store"


def test_it_asks_for_the_file_alone_and_tells_nothing_of_the_computer(hub, tmp_path):
    script = """
import pathlib, sys
sys.addaudithook(lambda event, details: event == "socket.connect" and print(details[1][1]))
from companion.model.catalogue import Source
from companion.model.download import download
download(Source("maker/model", "main", ("model.gguf",)), pathlib.Path(sys.argv[1]), lambda _: None)
"""
    ports = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True).stdout
    assert set(ports.split()) == {str(hub.server_port)}
    assert {path for path, _ in hub.requests} == {"/maker/model/resolve/main/model.gguf", "/store"}
    for _, headers in hub.requests:
        assert headers.pop("User-Agent") == "desk-companion"
        assert set(headers) <= {"Host", "Accept", "Accept-Encoding", "Connection", "Range"}


def test_a_model_that_cannot_be_fetched_is_named_and_the_next_is_offered(hub, cli):
    hub.refused = {"/": 403}
    assert "init --model smollm3-3b" in cli("init", "--model", "qwen3-4b").err
    assert cli("init", "--model", "qwen3-4b", "--no-fetch").code == 0
    ran = cli("say", "Hello there")
    assert ran.code == 2
    assert all(part in ran.err for part in ("Qwen3-4B-GGUF: the hub answered 403", "Apache-2.0", "model smollm3-3b"))
    day = json.loads(cli("journal", "--json").out)["day"]
    assert "Hello there" in cli("journal", f"talk/{day}").out


@pytest.mark.parametrize(
    ("differences", "name"),
    [
        ({}, "smollm3-3b"),
        ({"gigabytes": 7.8}, "smollm3-3b"),
        ({"gigabytes": 4}, "smollm2-1.7b"),
        ({"free_gigabytes": 2}, "smollm2-1.7b"),
        ({"gpu_gigabytes": 7.5}, "qwen3-4b"),
        ({"gpu_gigabytes": 2}, "smollm3-3b"),
        ({"gpu_gigabytes": 5.7, "gigabytes": 8.6}, "smollm3-3b"),
    ],
)
def test_the_default_suits_the_hardware(differences, name):
    assert default_model(replace(Hardware(4, 16, 6), **differences)) == name
