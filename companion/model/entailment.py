"""Whether one sentence follows from another, by a model made for that. A small chat model gets half of these wrong.

It has a process of its own, so that a turn's embedding never waits for it.
"""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from companion.model.process import Child, Parent


class Entailment:
    def __init__(self, locate: Callable[[], Path], threads: int) -> None:
        """`locate` returns the model's folder, fetching it if need be."""
        self._locate, self._threads = locate, threads
        self._loading = threading.Lock()
        self._child: Child | None = None

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """For each pair, the chances that the first entails the second, says nothing of it, and contradicts it."""
        return list(self._running().call({"pairs": pairs})) if pairs else []

    def unload(self) -> None:
        if self._child:
            self._child.close()

    def _running(self) -> Child:
        with self._loading:
            if not (self._child and self._child.alive):
                folder = str(self._locate())
                self._child = Child(
                    "companion.model.entailment", "entailment model", OMP_NUM_THREADS=str(self._threads)
                )
                self._child.call({"folder": folder})
            return self._child


def _serve() -> None:
    from companion.model.deberta import Deberta  # only in the child

    parent = Parent()
    request = parent.requests.get()
    model = Deberta(Path(request["folder"]))
    parent.send(request["id"], result=None)
    while True:
        request = parent.requests.get()
        parent.send(request["id"], result=model.chances([tuple(pair) for pair in request["pairs"]]).tolist())


if __name__ == "__main__":
    _serve()
