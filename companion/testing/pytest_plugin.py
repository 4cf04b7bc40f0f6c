"""Fixtures for testers. pytest loads this in every project where Companion is installed, so it imports little."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from companion.browser.session import Browser


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("companion")
    group.addoption("--companion-home", help="keep skills in this companion, instead of a new one for each test")
    group.addoption("--companion-model", help="a model's name or a GGUF, for tasks in plain language")
    group.addoption("--companion-headed", action="store_true", help="show the browser")


@pytest.fixture
def companion_browser(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., "Browser"]]:
    """Call it as you would `Companion.browser`. What it opens is closed after the test."""
    from companion import Companion

    option = request.config.getoption
    home = option("--companion-home") or tmp_path_factory.mktemp("companion")
    with Companion.open(home, model=option("--companion-model")) as companion, ExitStack() as browsers:

        def open_browser(*arguments: Any, **options: Any) -> "Browser":
            options.setdefault("headed", option("--companion-headed"))
            return browsers.enter_context(companion.browser(*arguments, **options))

        yield open_browser
