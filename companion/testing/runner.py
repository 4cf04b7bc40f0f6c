"""Running a browse script. It ends at the first step that fails."""

import os
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from companion.api import Companion
from companion.browser.approval import Approver, Request
from companion.browser.naming import WAIT_SECONDS, what_is_missing
from companion.browser.session import Browser
from companion.documents import clean
from companion.errors import BrowserError, InputError
from companion.memory.text import shorten
from companion.testing.script import Script, Step


@dataclass
class StepResult:
    line: int
    step: str
    status: Literal["passed", "failed", "skipped"] = "skipped"
    seconds: float = 0.0
    message: str = ""
    actions: tuple[str, ...] = ()
    model_calls: int = 0
    file: str = ""
    """The script, or one that it includes."""
    unchecked: bool = False
    """A task with no check, which passed on its own word."""
    loose_matches: tuple[str, ...] = ()

    def notes(self) -> list[str]:
        unchecked = ["Unchecked: it took the task to be done. Add `verify` or `until`."] if self.unchecked else []
        return [*self.actions, *unchecked, *(f"Loose match: {match}" for match in self.loose_matches)]


@dataclass
class ScriptResult:
    script: str
    name: str
    passed: bool = True
    steps: list[StepResult] = field(default_factory=list)

    def junit(self) -> str:
        statuses = [step.status for step in self.steps]
        counts = {"tests": len(statuses), "failures": statuses.count("failed"), "errors": 0}
        counts["skipped"] = statuses.count("skipped")
        totals = {key: str(value) for key, value in counts.items()}
        totals["time"] = f"{sum(step.seconds for step in self.steps):.3f}"
        root = ElementTree.Element("testsuites", totals)
        suite = ElementTree.SubElement(root, "testsuite", totals, name=_xml(self.name))
        for step in self.steps:
            place = {"classname": _xml(self.name), "file": _xml(step.file), "line": str(step.line)}
            case = ElementTree.SubElement(
                suite, "testcase", place, name=_xml(f"line {step.line}: {step.step}"), time=f"{step.seconds:.3f}"
            )
            if step.status != "passed":
                ElementTree.SubElement(
                    case, "failure" if step.status == "failed" else "skipped", message=_xml(step.message)
                )
            if notes := step.notes():
                ElementTree.SubElement(case, "system-out").text = _xml("\n".join(notes))
        return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def _xml(text: str) -> str:
    return clean(text).replace("\ufffe", "").replace("\uffff", "")


def run_script(
    companion: Companion,
    script: Script,
    *,
    headed: bool = False,
    strict: bool = False,
    downloads: Path | None = None,
    trace: Path | None = None,
    screenshots: Path | None = None,
    ask: Approver | None = None,
    on_result: Callable[[StepResult], object] = lambda _: None,
) -> ScriptResult:
    """`ask` decides on actions that the script has not approved itself."""
    result, runner = ScriptResult(str(script.path), script.name), _Runner(ask)
    browser = companion.browser(
        script.site,
        allow=script.allow,
        trust=script.trust,
        approve=runner.approve,
        headed=headed,
        strict=strict or script.strict,
        viewport=script.viewport,
        login=script.login,
        downloads=downloads,
    )
    with browser, browser.trace(trace) if trace else nullcontext():
        for step in script.steps:
            outcome = StepResult(step.line, "", file=str(step.file))
            result.steps.append(outcome)
            started, loose = time.perf_counter(), len(browser.loose_matches())
            if result.passed:
                try:
                    runner.run(browser, step, outcome)
                    outcome.status = "passed"
                except (BrowserError, InputError) as error:
                    outcome.status, result.passed = "failed", False
                    outcome.message = browser.mask(f"{runner.place}: {error}")
                outcome.seconds = round(time.perf_counter() - started, 3)
                outcome.loose_matches = tuple(browser.loose_matches()[loose:])
                if screenshots:
                    included = f"step-{len(result.steps):03}-{step.file.stem}-" if step.file != script.path else ""
                    _photograph(browser, screenshots / f"{included}line-{step.line:03}.jpg")
            outcome.step = shorten(browser.mask(str(step), instruction=step.verb in ("do", "demonstrate")), 200)
            on_result(outcome)
    return result


def _photograph(browser: Browser, path: Path) -> None:
    with suppress(BrowserError):  # the step has already reported a crash
        if picture := browser.screenshot():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(picture)


class _Runner:
    def __init__(self, ask: Approver | None) -> None:
        self._ask, self._approved = ask, list[str]()
        self._answer = self._refused = ""
        self.place = ""
        """Of the step that is being run, which may be inside another."""

    def approve(self, request: Request) -> bool:
        if request.action in self._approved:
            self._approved.remove(request.action)
            return True
        self._refused = request.action
        return bool(self._ask and self._ask(request))

    def run(self, browser: Browser, step: Step, result: StepResult) -> None:
        self.place = f"{step.file}:{step.line}"
        is_asked = step.answer is not None or step.reply is not None
        with browser.answering(step.answer is not False, step.reply or "") if is_asked else nullcontext():
            self._run(browser, step, result)

    def _run(self, browser: Browser, step: Step, result: StepResult) -> None:
        text, near, number = step.text, step.near, step.number
        match step.verb:
            case "open":
                browser.open(text, status=step.status)
            case "hover":
                browser.hover(text, near=near, number=number)
            case "double_click":
                browser.double_click(text, near=near, number=number)
            case "drag":
                browser.drag(text, step.onto, near=near, number=number)
            case "upload":
                browser.upload(step.into, step.beside(text), near=near, number=number)
            case "switch_tab":
                browser.switch_tab(int(text) if text.isdecimal() else text)
            case "close_tab":
                browser.close_tab()
            case "save_login":
                browser.save_login(step.beside(text))
            case "click":
                browser.click(text, near=near, number=number)
            case "tick" | "untick":
                browser.tick(text, step.verb == "tick", near=near, number=number)
            case "type":
                browser.type(step.into, text, near=near, number=number)
            case "type_secret":
                if text not in os.environ:
                    raise InputError(f"The environment variable {text} is not set.")
                browser.type(step.into, os.environ[text], near=near, number=number, secret=True)
            case "select":
                browser.select(step.into, text, near=near, number=number)
            case "press":
                browser.press(text)
            case "scroll":
                browser.scroll(text.lower() or "down")
            case "back":
                browser.back()
            case "wait":
                time.sleep(float(text))
            case "evaluate":
                browser.evaluate(text)
            case "do":
                self._do(browser, step, result)
            case "demonstrate":
                with browser.demonstration(text, _check(browser, step)):
                    for inner in step.steps:
                        self.run(browser, inner, result)
                    self.place = f"{step.file}:{step.line}"
            case "practise":
                self._practise(browser, step, result)
            case "expect_that":
                if not browser.shows(text):
                    shown = shorten(browser.mask(" ".join(browser.read().lines)), 300)
                    raise BrowserError(f"The model does not find that the page bears this out. It is: {shown}")
            case _:
                self._expect(browser, step)

    def _do(self, browser: Browser, step: Step, result: StepResult) -> None:
        self._approved = list(step.approve)
        outcome = browser.do(step.text, _check(browser, step), budget=step.budget)
        result.actions, result.model_calls, self._answer = outcome.actions, outcome.model_calls, outcome.answer
        result.unchecked = outcome.result == "unconfirmed"
        if outcome.result == "stopped":
            raise BrowserError(f"{outcome.reason} To allow it, add `approve: ['{self._refused}']` to the step.")
        if outcome.result == "failed":
            raise BrowserError(outcome.reason)

    def _practise(self, browser: Browser, step: Step, result: StepResult) -> None:
        def start(number: int) -> str:
            browser.open(step.text.replace("{n}", str(number)))
            instruction: str = browser.evaluate(step.instruction)
            return instruction

        practised = browser.practise(start, step.verify, step.seconds)
        result.model_calls = practised.model_calls
        if not practised.passed:
            raise BrowserError(f"No skill passed any of the {practised.episodes} episodes.")

    def _expect(self, browser: Browser, step: Step) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while fault := self._fault(browser, step):
            if time.monotonic() > deadline or step.verb == "expect_answer":
                raise BrowserError(fault)
            time.sleep(0.05)

    def _fault(self, browser: Browser, step: Step) -> str:
        wanted = " ".join(step.text.split())
        if step.verb == "expect_js":
            return "" if browser.holds(step.text) else f"Expected this to be true: {wanted}"
        if step.into:
            field = browser.find(step.into, near=step.near, number=step.number, roles=("field", "select"))
            if field.value == step.text:
                return ""
            return f'Expected "{step.into}" to hold "{step.text}", and it holds "{browser.mask(field.value)}".'
        page = browser.read()
        places = {
            "expect_url": ("address", page.url),
            "expect_title": ("title", page.title),
            "expect_answer": ("answer", self._answer),
            "expect_status": ("status", str(browser.status)),
            "expect_dialog": ("last dialog", " ".join("".join(browser.dialogs()[-1:]).split())),
            "expect_download": ("last download's name", "".join(path.name for path in browser.downloads()[-1:])),
        }
        where, text = places.get(step.verb, ("page", " ".join(page.lines)))
        missing = what_is_missing(page, browser.blocked()) if where == "page" else ""
        if step.verb == "expect_not" and page.cut and wanted not in text:
            return f'Whether the page has "{wanted}" cannot be told.{missing}'
        if (wanted in text) == (step.verb != "expect_not"):
            return ""
        negation = "not " if step.verb == "expect_not" else ""
        return f'Expected the {where} {negation}to have "{wanted}".{missing} It is: {shorten(text, 300)}'


def _check(browser: Browser, step: Step) -> Callable[[], bool] | None:
    def holds() -> bool:
        shown = not step.until or " ".join(step.until.split()) in " ".join(browser.read().lines)
        return shown and (not step.verify or browser.holds(step.verify))

    return holds if step.verify or step.until else None
