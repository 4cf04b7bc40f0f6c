"""Turning what a person does in a visible browser into moves."""

from companion.browser.page import TICKABLE, Action, Move, Page


class Recorder:
    def __init__(self) -> None:
        self._steps: list[tuple[Page, Action]] = []
        self._before: Page | None = None

    def saw(self, event: str, ref: int | None, page: Page) -> None:
        """`page` is read as the event arrives: before a click has acted, and after a field has changed."""
        before, self._before = self._before, page
        if not (control := next((control for control in page.controls if control.ref == ref), None)):
            return
        last = self._steps[-1][1] if self._steps else None
        again = bool(last and last.control and last.control.address == control.address)
        if event == "pointerdown" and control.role not in (*TICKABLE, "select"):
            self._steps.append((page, Action("click", control)))
        elif event == "keydown" and control.type != "textarea":
            action = Action("press", control, "Enter") if control.role == "field" else Action("click", control)
            self._steps.append((page, action))
        elif event == "input":
            if last and again and (last.verb == "type" or last.verb == "click"):
                before = self._steps.pop()[0]  # a field is clicked once, and then changes with every key
            before = before if before and before.now(control) else page
            untouched = before.now(control) or control
            if control.role in TICKABLE:
                action = Action("tick" if control.on else "untick", untouched)
            elif control.role == "select":
                new = set(control.value.split("\n")) - set(untouched.value.split("\n"))
                action = Action("select", untouched, min(new, default=control.value))
            else:
                action = Action("type", untouched, control.value)
            self._steps.append((before, action))

    def moves(self, last: Page) -> list[Move]:
        pages = [*(page for page, _ in self._steps), last]
        return [Move(page, action, after) for (page, action), after in zip(self._steps, pages[1:], strict=True)]
