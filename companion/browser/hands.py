"""Working one control with real clicks and keys. hands.js is the other end."""

import asyncio
import math
from collections.abc import Coroutine
from typing import Any

from playwright.async_api import Frame

from companion.browser.figures import as_input, level
from companion.browser.page import Action, Control, parse_page

_CALL = "([name, argument]) => window[Symbol.for('hands')][name](argument)"
_UNTYPED = ("date", "time", "datetime-local", "month", "week", "range", "color")


def call(frame: Frame, name: str, argument: object = None) -> Coroutine[Any, Any, Any]:
    return frame.evaluate(_CALL, [name, argument])


async def operate(frame: Frame, control: Control, action: Action) -> bool:
    """Whether it took."""
    keyboard = frame.page.keyboard
    if action.verb == "select":
        return bool(await call(frame, "select", [control.ref, action.text]))
    if action.verb == "type" and control.type in _UNTYPED:
        return bool(await call(frame, "set", [control.ref, as_input(action.text, control.type)]))
    if action.verb == "type" and control.type == "slider":
        return await call(frame, "focus", control.ref) and await _slide(frame, control, action.text)
    if action.verb in ("type", "press"):
        if (action.verb == "type" and control.readonly) or not await call(frame, "focus", control.ref):
            return False
        if action.verb == "type":
            await (keyboard.insert_text(action.text) if action.text else keyboard.press("Delete"))
        await keyboard.press(action.text if action.verb == "press" else "End")  # some pages only hear keys
        return True
    if action.verb != "click" and control.on == (action.verb == "tick"):
        return True
    return await _click(frame, control)


async def _slide(frame: Frame, slider: Control, goal: str) -> bool:
    """By arrow keys, for as long as that brings it nearer."""
    wanted, nearest = level(goal), math.inf
    while wanted and (shown := level(slider.value)) and 0 < abs(gap := wanted[1] - shown[1]) < nearest:
        nearest = abs(gap)
        await frame.page.keyboard.press("ArrowRight" if gap > 0 else "ArrowLeft")
        page = parse_page([await call(frame, "read")])
        slider = next((control for control in page.controls if control.ref == slider.ref), slider)
    return level(slider.value) == wanted


async def _click(frame: Frame, control: Control) -> bool:
    mouse = frame.page.mouse
    for attempt in range(4):
        if point := await _aim(frame, control):
            await mouse.click(*point)
            if await call(frame, "landed"):
                return True
            await asyncio.sleep(0.05)
        elif attempt:
            break
        else:
            await call(frame, "blur")  # suggestions and calendars go away once their field is left
            await call(frame, "settled", 500)
    return False


async def _aim(frame: Frame, control: Control) -> tuple[float, float] | None:
    if not (point := await call(frame, "aim", control.ref)):
        return None
    if frame.parent_frame and (box := await (element := await frame.frame_element()).bounding_box()):
        inset = await element.evaluate("el => [el.clientLeft, el.clientTop]")
        return point[0] + box["x"] + inset[0], point[1] + box["y"] + inset[1]
    return point[0], point[1]
