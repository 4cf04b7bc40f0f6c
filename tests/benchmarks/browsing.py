"""Browser tasks on MiniWoB++ (Farama, MIT) and on the everyday pages in pages/. Every mode resumes.

pip install --no-deps --target PAGES miniwob==1.1.0
[MODEL=NAME|none] python tests/benchmarks/browsing.py PAGES WORK_FOLDER MODE [FAMILY ...]

cold           no experience
practised      after at most two minutes of practice a family
demonstrated   the hard tier, after at most two demonstrations and then practice
speed          a learned task against a plain Playwright script; run `practised` first

A family may also be one of the offline site's tasks. SEEDS=2000,2001 scores training episodes instead, for tuning.
"""

import json
import os
import re
import shutil
import sys
import threading
import time
from contextlib import nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean, median

from playwright.sync_api import sync_playwright
from runs import OPENED

from companion import Companion
from companion.browser.chromium import find_browser
from companion.browser.site.tasks import TASKS
from companion.clock import MONTHS

TIERS = {
    "easy": """click-button click-link click-dialog-2 click-tab-2 choose-list click-option click-collapsible enter-text
        enter-password enter-date login-user copy-paste read-table use-autocomplete social-media email-inbox-delete""",
    "medium": """email-inbox-reply email-inbox-forward-nl-turk multi-orderings click-checkboxes search-engine
        login-user-popup""",
    "hard": "click-checkboxes-large use-spinner choose-date book-flight",
}
TIERS = {tier: families.split() for tier, families in TIERS.items()}
FAMILIES = [family for families in TIERS.values() for family in families]
UNSEEN = sorted(page.stem for page in Path(__file__).with_name("pages").glob("*.html"))
SOLVED = "WOB_RAW_REWARD_GLOBAL === 1"
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0,1,2,3,4").split(",")]
BEGIN = """(() => {
    document.head.appendChild(document.createElement("style")).textContent =
        "#reward-display, #click-canvas, #sync-task-cover { display: none !important }";
    Math.seedrandom(%d); core.EPISODE_MAX_TIME = 1e6; core.setDataMode("%s"); core.startEpisodeReal();
    const said = core.getUtterance();
    return said.utterance ?? said;
})()"""


def begin(seed):
    return BEGIN % (seed, "test" if seed < 1000 else "train")


def start(browser, family, seed):
    """The instruction and the check. The offline site's own practice counts from 0, so it is scored far from there."""
    if family in TASKS:
        return browser.start_task(family, 10_000 + seed)
    if family in UNSEEN:
        browser.open(f"{family}.html")
        return browser.evaluate(f"begin({seed})"), "window.solved"
    browser.open(f"miniwob/{family}.html")
    return browser.evaluate(begin(seed)), SOLVED


def pick_date(browser, said):
    month, day, _ = map(int, re.search(r"(\d+)/(\d+)/(\d+)", said).groups())
    browser.click("css=#datepicker")
    while not browser.holds(f"$('.ui-datepicker-month').text() === '{MONTHS[month - 1]}'"):
        browser.click("Prev")
    browser.click(str(day))


def show(browser, family, said):
    """What a person would do."""
    if family == "click-checkboxes-large":
        for name in re.fullmatch(r"Select (.*) and click Submit.", said)[1].split(", "):
            browser.tick(name)
    elif family == "use-spinner":
        wanted = int(re.search(r"-?\d+", said)[0])
        for _ in range(abs(wanted)):
            browser.click(f"css=.ui-spinner-{'up' if wanted > 0 else 'down'}")
    elif family == "choose-date":
        pick_date(browser, said)
    else:
        for field, place in zip(("From", "To"), re.search(r"from: (.*) to: (.*) on ", said).groups(), strict=True):
            browser.type(field, place)
            browser.click(next(one.name for one in browser.read().controls if one.layered and place in one.name))
        pick_date(browser, said)
        browser.click("Search")
        figure = "price" if "cheapest" in said else "duration"
        figures = browser.evaluate(f"$('[data-{figure}]').get().map(one => Number(one.dataset.{figure}))")
        browser.click(f"css=.flight:nth-child({figures.index(min(figures)) + 2}) button")
        return
    browser.click("Submit")


def measure(companion, pages, mode, family):
    row = {"mode": mode, "family": family, "attempts": []}
    with companion.browser(Path(__file__).with_name("pages") if family in UNSEEN else pages) as browser:
        for seed in (5000, 5001) if mode == "demonstrated" else ():
            said, check = start(browser, family, seed)
            with browser.demonstration(said, check):
                show(browser, family, said)
        if mode in ("practised", "demonstrated"):
            began = time.perf_counter()
            if family in TASKS:
                browser.practise_task(family, 120)
            else:
                check = start(browser, family, 1000)[1]
                browser.practise(lambda number: start(browser, family, 1000 + number)[0], check, 120)
            row["practice_seconds"] = time.perf_counter() - began
        for seed in SEEDS:
            said, check = start(browser, family, seed)
            began = time.perf_counter()
            outcome = browser.do(said, check, learn=False)
            facts = {"succeeded": outcome.succeeded, "calls": outcome.model_calls, "actions": outcome.actions}
            row["attempts"].append({"seed": seed, "said": said, "seconds": time.perf_counter() - began, **facts})
    return row


def report(rows):
    for title, families in {**TIERS, "all": FAMILIES, "everyday pages": UNSEEN, "offline site": TASKS}.items():
        mine = [row for row in rows if row["family"] in families]
        if attempts := [attempt for row in mine for attempt in row["attempts"]]:
            calls, seconds = mean(a["calls"] for a in attempts), median(a["seconds"] for a in attempts)
            print(
                f"{title}: {sum(a['succeeded'] for a in attempts)} of {len(attempts)}, {calls:.2f} calls a task,",
                f"median {seconds:.1f} s, longest practice {max(row.get('practice_seconds', 0) for row in mine):.0f} s",
            )


def plain(page, family, said):
    quoted = re.findall(r'"(.*?)"', said)
    if family == "click-button":
        page.get_by_role("button", name=quoted[0], exact=True).first.click()
    elif family == "login-user":
        page.fill("#username", quoted[0])
        page.fill("#password", quoted[1])
        page.click("#subbtn")
    elif family == "email-inbox-reply":
        page.locator(".email-thread", has=page.get_by_text(said.split()[4], exact=True)).first.click()
        page.click(".email-reply")
        page.fill("#reply-text", quoted[0])
        page.click("#send-reply")
    elif family == "click-checkboxes-large":
        for name in re.fullmatch(r"Select (.*) and click Submit.", said)[1].split(", "):
            page.get_by_label(name, exact=True).check()
        page.click("#subbtn")
    else:
        month, day, _ = map(int, re.search(r"(\d+)/(\d+)/(\d+)", said).groups())
        page.click("#datepicker")
        for _ in range(12 - month):
            page.click(".ui-datepicker-prev")
        page.get_by_role("link", name=str(day), exact=True).click()
        page.click("#subbtn")
    return page.evaluate(SOLVED)


def speed(pages, work):
    """From the instruction to the passed check. Ours stores the attempt and a screenshot of each step."""
    handler = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=pages))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser()).new_page()
        for family in ("click-button", "login-user", "email-inbox-reply", "click-checkboxes-large", "choose-date"):
            ours, theirs = [], []
            with Companion.open(work / f"practised-{family}") as companion, companion.browser(pages) as browser:
                for seed in range(15):
                    said, check = start(browser, family, seed)
                    began = time.perf_counter()
                    outcome = browser.do(said, check)
                    ours.append(time.perf_counter() - began)
                    page.goto(f"http://127.0.0.1:{server.server_port}/miniwob/{family}.html")
                    page.evaluate(begin(seed))
                    began = time.perf_counter()
                    assert plain(page, family, said) and outcome.succeeded and not outcome.model_calls, said
                    theirs.append(time.perf_counter() - began)
            one, other = 1000 * median(ours), 1000 * median(theirs)
            print(f"{family}: {one:.0f} ms against {other:.0f} ms, {one / other:.2f}x")


def main(pages, work, mode, families):
    work.mkdir(parents=True, exist_ok=True)
    if mode == "speed":
        return speed(pages, work)
    log = work / f"{mode}.jsonl"
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    with Companion.open(work / "inexperienced", model=OPENED) as inexperienced:  # `learn=False` keeps it so
        for family in families or (TIERS["hard"] if mode == "demonstrated" else [*FAMILIES, *UNSEEN]):
            if family in {row["family"] for row in rows}:
                continue
            shutil.rmtree(home := work / f"{mode}-{family}", ignore_errors=True)
            learns = mode in ("practised", "demonstrated")
            with Companion.open(home, model=OPENED) if learns else nullcontext(inexperienced) as companion:
                rows.append(measure(companion, pages, mode, family))
            print(family, sum(attempt["succeeded"] for attempt in rows[-1]["attempts"]), flush=True)
            with log.open("a") as file:
                print(json.dumps(rows[-1]), file=file)
    return report(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1], "miniwob/html"), Path(sys.argv[2]), sys.argv[3], sys.argv[4:])
