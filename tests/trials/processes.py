"""python tests/trials/processes.py MODEL KILLS_EACH

The real model's process, and then the browser's, get SIGKILL at rest and at work. The next request must succeed.
"""

import sys
import tempfile
import threading
import time
from contextlib import suppress
from random import Random

import psutil

from companion import BrowserError, Companion, ModelError

MODEL, KILLS, random = sys.argv[1], int(sys.argv[2]), Random(1)


def kill(word):
    """The eldest process with that in its command line."""
    for child in sorted(psutil.Process().children(recursive=True), key=psutil.Process.create_time):
        with suppress(psutil.Error):
            if word in " ".join(child.cmdline()) and child.status() != psutil.STATUS_ZOMBIE:
                return child.kill()
    raise AssertionError(f"no {word} was running")


def first_words(companion, text, then):
    stop = threading.Event()
    return companion.say(text, lambda _: then(stop), stop)


def kill_the_model(companion, number):
    text, once = f"Tell me a long story about door {number}.", iter([True])
    if number % 2:
        kill("companion.model.engine")
        time.sleep(0.3)
        return bool(first_words(companion, text, threading.Event.set).text)
    with suppress(ModelError):
        first_words(companion, text, lambda _: next(once, False) and kill("companion.model.engine"))
    kept, stop = text in [message.text for message in companion.history(2)], threading.Event()
    return kept and bool(companion.retry(lambda _: stop.set(), stop).text)


def kill_the_browser(browser, number):
    victim = ("--remote-debugging-pipe", "--remote-debugging-pipe", "run-driver", "--type=renderer")[number % 4]
    browser.open("http://home.localhost/")
    (killer := threading.Timer(random.uniform(0, 0.5), kill, [victim])).start()
    with suppress(BrowserError):
        while killer.is_alive() and number % 3:
            browser.open("http://home.localhost/library")
    killer.join()
    time.sleep(0.3)
    browser.open("http://home.localhost/")
    return bool(browser.evaluate("document.title"))


with tempfile.TemporaryDirectory() as home, Companion.open(home, model=MODEL) as companion:
    first_words(companion, "Hello", threading.Event.set)
    print("model:", sum(kill_the_model(companion, number) for number in range(KILLS)), "of", KILLS, flush=True)
    with companion.browser() as browser:
        print("browser:", sum(kill_the_browser(browser, number) for number in range(KILLS)), "of", KILLS)
    family = psutil.Process().children(recursive=True)
print("left running after closing:", [child.name() for child in psutil.wait_procs(family, 5)[1]])
