"""Fixtures for testers. pytest loads this in every project where Companion is installed, so it imports little."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from companion.browser.session import Browser


@dataclass
class _Opened:
    """The browsers of one test."""

    browsers: list["Browser"] = field(default_factory=list)
    tracing: ExitStack = field(default_factory=ExitStack)
    traces: list[Path] = field(default_factory=list)
    failed: bool = False


_OPENED = pytest.StashKey[_Opened]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("companion")
    group.addoption("--companion-home", help="keep skills in this companion, instead of a new one for each test")
    group.addoption("--companion-model", help="a model's name or a GGUF, for tasks in plain language")
    group.addoption("--companion-headed", action="store_true", help="show the browser")
    group.addoption("--companion-strict", action="store_true", help="a step has to name its control in full")
    group.addoption("--companion-traces", help="the folder for the traces of failed tests, or `off` to record none")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if (opened := item.stash.get(_OPENED, None)) and report.when != "teardown":
        if report.failed:
            opened.failed = True
            opened.tracing.close()
            for path in filter(Path.exists, opened.traces):
                report.sections.append(("Companion trace", f"playwright show-trace {path}"))
                for properties in (item.user_properties, report.user_properties):
                    properties.append(("trace", str(path)))
        if loose := [match for browser in opened.browsers for match in browser.loose_matches()]:
            report.sections.append(("Companion's loose matches", "\n".join(loose)))
    return report


@pytest.fixture
def companion_browser(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., "Browser"]]:
    """Call it as you would `Companion.browser`. What it opens is closed after the test, and traced if that fails."""
    from companion import Companion

    option, opened = request.config.getoption, request.node.stash.setdefault(_OPENED, _Opened())
    home = option("--companion-home") or tmp_path_factory.mktemp("companion")
    with Companion.open(home, model=option("--companion-model")) as companion, ExitStack() as browsers, opened.tracing:

        def open_browser(*arguments: Any, **options: Any) -> "Browser":
            usual = {"headed": option("--companion-headed"), "strict": option("--companion-strict")}
            browser = browsers.enter_context(companion.browser(*arguments, **usual | options))
            opened.browsers.append(browser)
            if (folder := option("--companion-traces")) != "off":
                name = re.sub(r"\W+", "-", request.node.nodeid)[-120:] + f"-{len(opened.browsers)}.zip"
                opened.traces.append(Path(folder or tmp_path_factory.getbasetemp() / "traces", name).absolute())
                opened.tracing.enter_context(browser.trace(opened.traces[-1], keep=lambda: opened.failed))
            return browser

        yield open_browser
