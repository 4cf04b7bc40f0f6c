"""These tests drive real Chromium, with the scripted model."""

import pytest


@pytest.fixture
def impatient(monkeypatch):
    """A control that is missing is not waited for."""
    monkeypatch.setattr("companion.browser.naming.WAIT_SECONDS", 0)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


@pytest.fixture
def browser(companion, site):
    with companion.browser(site) as opened:
        yield opened


@pytest.fixture
def show(browser, site):
    def open_html(html, name="page.html"):
        (site / name).write_text(f"<!doctype html><body>{html}", encoding="utf-8")
        browser.open(name)
        return browser.read()

    return open_html
