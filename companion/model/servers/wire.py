"""JSON over HTTP to a model server. No redirect is followed, and nothing for this computer goes through a proxy."""

import json
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2

from companion import system
from companion.errors import ModelError
from companion.model.servers.address import Address

_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER, _STOP_POLL_SECONDS = 10, 600, 0.05


class RefusedError(ModelError):
    """The server is there, and does not take this request."""


class Wire:
    def __init__(self, address: Address) -> None:
        self.root, key = address.root, os.environ.get("COMPANION_API_KEY", "")
        self._client = httpx2.Client(
            headers={"User-Agent": system.APP} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx2.Timeout(_SECONDS_TO_ANSWER, connect=_SECONDS_TO_CONNECT),
            limits=httpx2.Limits(max_keepalive_connections=0),  # llama-server hangs up after a stream, unannounced
            trust_env=not address.is_local,
        )

    def get(self, path: str) -> Any:
        with self._open("GET", path, None, timeout=_SECONDS_TO_CONNECT) as response:
            return self._parsed(response.read())

    def offers(self, path: str, key: str) -> bool:
        """Some answer every path with success."""
        with suppress(RefusedError):
            return isinstance(found := self.get(path), dict) and key in found
        return False

    def post(self, path: str, body: dict[str, Any]) -> Any:
        with self._open("POST", path, body) as response:
            return self._parsed(response.read())

    def stream(self, path: str, body: dict[str, Any], stop: Callable[[], bool]) -> Generator[Any, None, None]:
        """Server-sent events or JSON lines. A thread reads them, so that a stop need not wait for the next."""
        arrivals: queue.SimpleQueue[Any] = queue.SimpleQueue()
        unwanted = threading.Event()

        def read() -> None:
            try:
                with self._open("POST", path, body | {"stream": True}) as response:
                    for line in response.iter_lines():
                        if unwanted.is_set():
                            break
                        if (text := line.removeprefix("data:").strip()).startswith("{"):
                            arrivals.put(self._parsed(text))
                arrivals.put(None)
            except Exception as error:
                arrivals.put(error)

        threading.Thread(target=read, daemon=True).start()
        try:
            while not stop():
                with suppress(queue.Empty):
                    if (arrival := arrivals.get(timeout=_STOP_POLL_SECONDS)) is None:
                        return
                    if isinstance(arrival, Exception):
                        raise arrival
                    yield arrival
        finally:
            unwanted.set()

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _open(self, method: str, path: str, body: dict[str, Any] | None, **how: Any) -> Iterator[httpx2.Response]:
        try:
            with self._client.stream(method, self.root + path, json=body, **how) as response:
                if response.status_code in (401, 403):
                    raise ModelError(f"{self.root}: wants a key. Put it in the variable COMPANION_API_KEY.")
                if not response.is_success:
                    said = " ".join(response.read().decode(errors="replace").split())[:300]
                    kind = ModelError if response.status_code == httpx2.codes.SERVICE_UNAVAILABLE else RefusedError
                    raise kind(f"{self.root}: answered {response.status_code}. {said}".strip())
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL, RuntimeError) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise ModelError(f"{self.root}: did not answer ({cause}). Is the model server running?") from None

    def _parsed(self, text: str | bytes) -> Any:
        try:
            found = json.loads(text)
        except ValueError:
            raise RefusedError(f"{self.root}: does not answer as a model server does.") from None
        if isinstance(found, dict) and (error := found.get("error")):
            raise RefusedError(f"{self.root}: {str(error.get('message') if isinstance(error, dict) else error)[:300]}")
        return found
