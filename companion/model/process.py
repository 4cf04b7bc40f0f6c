"""A supervised child process that answers requests over pipes, one JSON object a line.

Native code aborts rather than raises, and torch holds the interpreter lock for seconds. Neither may happen in
the process that owns the window and the database.
"""

import itertools
import json
import os
import queue
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from companion.errors import CancelledError, ModelError
from companion.paths import PYTHON
from companion.system import is_illegal_instruction

Json = dict[str, Any]
_ENVIRONMENT = {"GGML_NO_BACKTRACE": "1", "HF_HUB_OFFLINE": "1", "TOKENIZERS_PARALLELISM": "false"}
_ENVIRONMENT |= {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}
_ENVIRONMENT["OPENBLAS_THREAD_TIMEOUT"] = "16"  # or NumPy's idle threads spin, on the cores that llama.cpp needs


class Child:
    """The parent's end. One instance is one life of the process."""

    def __init__(self, module: str, title: str, **environment: str) -> None:
        self._title = title
        self._process = subprocess.Popen(
            [*PYTHON, "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | environment,
            start_new_session=True,  # Ctrl+C in a terminal stops a reply, not the model
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._pending: dict[int, tuple[Future[Any], Callable[[str], object] | None]] = {}
        self._last_words: deque[str] = deque(maxlen=1)
        self._death: Exception | None = None
        self._complaints = threading.Thread(target=self._read_complaints, daemon=True)
        self._complaints.start()
        threading.Thread(target=self._read_answers, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._death is None and self._process.poll() is None

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def ask(self, request: Json, on_text: Callable[[str], object] | None = None) -> tuple[int, Future[Any]]:
        answer: Future[Any] = Future()
        with self._lock:
            number = next(self._numbers)
            if self._death:
                answer.set_exception(self._death)
                return number, answer
            self._pending[number] = answer, on_text
        self.tell({**request, "id": number})
        return number, answer

    def call(self, request: Json) -> Any:
        return self.ask(request)[1].result()

    def tell(self, request: Json) -> None:
        assert self._process.stdin
        # A dead process is reported by the thread that reads its answers.
        with self._lock, suppress(OSError, ValueError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()

    def close(self) -> None:
        self._death = self._death or CancelledError(f"The {self._title} was shut down.")
        self._process.kill()
        self._process.wait()

    def _read_complaints(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            self._last_words.extend(line.decode(errors="replace").strip() for line in lines if line.strip())

    def _read_answers(self) -> None:
        assert self._process.stdout and self._process.stdin
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(b'{"id"') and line.endswith(b"\n"):  # an import may print, and a kill cut a line
                    self._deliver(json.loads(line))
        self._complaints.join()
        cause = self._cause_of_death(self._process.wait())
        with self._lock:
            self._death = self._death or ModelError(f"The {self._title} process {cause}.")
            orphans, self._pending = self._pending, {}
            with suppress(OSError):
                self._process.stdin.close()
        for answer, _ in orphans.values():
            answer.set_exception(self._death)

    def _deliver(self, reply: Json) -> None:
        if "text" in reply:
            if on_text := self._pending[reply["id"]][1]:
                on_text(reply["text"])
        elif "error" in reply:
            self._pending.pop(reply["id"])[0].set_exception(ModelError(reply["error"]))
        else:
            self._pending.pop(reply["id"])[0].set_result(reply["result"])

    def _cause_of_death(self, status: int) -> str:
        if status == -9:
            return "was killed (SIGKILL), perhaps for lack of memory"
        if is_illegal_instruction(status):
            return (
                "met an illegal instruction: it was built for a newer processor. "
                "Run the launcher with COMPANION_COMPILE=1 to build llama.cpp for this one"
            )
        cause = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        return ": ".join([cause, *self._last_words])


class Parent:
    """The child's end. The process exits as soon as the parent is gone, whatever it is doing."""

    def __init__(self) -> None:
        self.requests: queue.SimpleQueue[Json] = queue.SimpleQueue()
        # Libraries print, so the answers get a private copy of standard output.
        self._answers = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        # On Windows, loading a DLL that looks at standard input hangs while another thread is reading it.
        self._questions = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, number: int, **reply: Any) -> None:
        self._answers.write(json.dumps({"id": number, **reply}).encode() + b"\n")
        self._answers.flush()

    def _listen(self) -> None:
        try:
            for line in self._questions:
                self.requests.put(json.loads(line))
        finally:
            os._exit(0)
