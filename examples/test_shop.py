"""The pytest fixture: pytest examples"""

from pathlib import Path

SHOP = Path(__file__).parent / "shop"


def test_what_was_shown_once_works_for_other_goods(companion_browser):
    browser = companion_browser(site=SHOP)
    browser.open("index.html")
    browser.type("Username", "ann")
    browser.click("Log in")
    with browser.demonstration("Put Tea in the basket.", verify="bought.includes('Tea')"):
        browser.click("Add", near="Tea")

    outcome = browser.do("Put Honey in the basket.", verify="bought.includes('Honey')")

    assert outcome.succeeded
    assert outcome.model_calls == 0
