"""Real web applications, each with tasks that are judged by its own data. The tasks are model-written.

A module has:

    install(folder)       by package name, into a folder of its own; quick if that is done already
    serve(folder)         a context manager: the application on a loopback port, with its seed data. Yields its address
    enter(browser, url)   opens its first page, signed in where that is needed
    records(folder, browser)   all that a user has stored in it, as {(table, id): {column: value}}
    TASKS
"""

import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    kind: str
    """`question`, `change` or `delete`."""
    wording: str
    """With a {name} for each value."""
    values: tuple[dict, ...]
    """Those of the task itself, then others for the same wording."""
    passed: Callable
    """Of the values, the records before and after, and the answer."""
    steps: Callable
    """Of a browser and the values: what a person would do."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    raise RuntimeError(f"{command} ended with {server.returncode}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
