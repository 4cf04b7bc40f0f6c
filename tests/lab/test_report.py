"""A study's report, in a real browser."""

import pytest
from playwright.sync_api import sync_playwright

from companion.browser.chromium import find_browser

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser())
        opened, faults = browser.new_page(), []
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: faults.append(message.text))
        opened.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))
        yield opened
        browser.close()
    assert faults == []


def test_the_replay_steps_through_the_map_and_what_agents_say_stays_text(page, lab, agents, tmp_path):
    lab("desert", seeds=2)
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.inner_text("h1") == "Desert: a pilot" and "5 of 25 in 40 turns" in page.inner_text("body")
    first = page.inner_html("#map")
    page.click("#next")
    assert (page.inner_text("#count"), page.locator("#map circle").count()) == ("Turn 2 of 7", 4)
    second = page.inner_html("#map")
    page.select_option("#arm", "random")
    assert len({first, second, page.inner_html("#map")}) == 3

    act = agents.script["agent"]
    agents.script["agent"] = lambda prompt: act(prompt) if prompt.opening == "Answer:" else f'"{MARKUP}"'
    lab("polarisation", "--arm=mixed", policy="model", out="feed")
    page.goto((tmp_path / "feed/report.html").as_uri())
    assert MARKUP in page.inner_text("#lines") and page.locator("img").count() == 0
