"""Working one control with real clicks and keys. hands.js is the other end."""

import asyncio
import math
from collections.abc import Coroutine, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from playwright.async_api import Frame
from playwright.async_api import TimeoutError as WaitedError

from companion.browser.figures import as_input, level
from companion.browser.page import Action, Control, parse_page
from companion.errors import InputError

Point = tuple[float, float]
LARGEST_UPLOAD = 1 << 30
OUT_OF_REACH = "it is covered or gone"
_CALL = "([name, argument]) => window[Symbol.for('hands')][name](argument)"
_UNTYPED = ("date", "time", "datetime-local", "month", "week", "range", "color")
_DRAG_STEPS = 8
_SETTLE_MS = 500
_KEYS_AT_MOST = 2000
"""Of a text that has to be typed one key at a time."""


def call(frame: Frame, name: str, argument: object = None) -> Coroutine[Any, Any, Any]:
    return frame.evaluate(_CALL, [name, argument])


def file_to_upload(path: str | PathLike[str]) -> Path:
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"{file}: there is no such file to upload.")
    if file.stat().st_size > LARGEST_UPLOAD:
        raise InputError(f"{file}: is larger than the limit of {LARGEST_UPLOAD >> 20} MB.")
    return file


async def operate(frames: Sequence[Frame], control: Control, action: Action) -> str:
    """Returns why the action did not take, or ""."""
    frame = frames[control.frame]
    match action.verb:
        case "select":
            return "" if await call(frame, "select", [control.ref, action.text]) else "it has no such option"
        case "type":
            return await _type(frame, control, action.text)
        case "upload":
            return await _upload(frame, control, action.text)
        case "drag" if action.onto:
            took = await _drag(frame, control, frames[action.onto.frame], action.onto)
        case "hover":
            took = await _hover(frame, control)
        case "press":
            if took := await call(frame, "focus", control.ref):
                await frame.page.keyboard.press(action.text)
        case "tick" | "untick" if control.on == (action.verb == "tick"):
            took = True
        case _:
            took = await _click(frame, control, times=2 if action.verb == "double_click" else 1)
    return "" if took else OUT_OF_REACH


async def _type(frame: Frame, control: Control, text: str) -> str:
    """All at once, and key by key if that does not go in: some pages build a value from the keys that they hear."""
    keyboard = frame.page.keyboard
    if control.type in _UNTYPED:
        return "" if await call(frame, "set", [control.ref, as_input(text, control.type)]) else "it takes no such value"
    if control.readonly:
        return "it is read-only"
    if not await call(frame, "focus", control.ref):
        return OUT_OF_REACH
    if control.type == "slider":
        return "" if await _slide(frame, control, text) else "it does not stop there"
    if control.editor:
        await keyboard.press("ControlOrMeta+a")
    if text:
        await keyboard.insert_text(text)
    else:
        await keyboard.press("Delete")
    await keyboard.press("End")  # some pages only hear keys
    held = await call(frame, "heldInstead", [control.ref, text, _SETTLE_MS])
    if held is not None and len(text) <= _KEYS_AT_MOST and await call(frame, "focus", control.ref):
        await keyboard.press("ControlOrMeta+a")
        await keyboard.press("Delete")
        await call(frame, "focus", control.ref)  # the first of several boxes passes it on at any change
        await keyboard.type(text if control.type == "textarea" else " ".join(text.splitlines()))
        held = await call(frame, "heldInstead", [control.ref, text, _SETTLE_MS])
    if held is None:
        return ""
    return f"it took {len(held)} of the {len(text)} characters" if held in text else "the page changed the text"


async def _slide(frame: Frame, slider: Control, goal: str) -> bool:
    """By arrow keys, for as long as that brings it nearer."""
    wanted, nearest = level(goal), math.inf
    while wanted and (shown := level(slider.value)):
        gap = wanted[1] - shown[1]
        if not 0 < abs(gap) < nearest:
            break
        nearest = abs(gap)
        await frame.page.keyboard.press("ArrowRight" if gap > 0 else "ArrowLeft")
        page = parse_page([await call(frame, "read")])
        slider = next((control for control in page.controls if control.ref == slider.ref), slider)
    return level(slider.value) == wanted


async def _upload(frame: Frame, control: Control, path: str) -> str:
    """Into a field for files, or by way of a button that asks for one."""
    if control.role == "upload":
        handle = await frame.evaluate_handle(_CALL, ["element", control.ref])
        if not (field := handle.as_element()):
            return OUT_OF_REACH
        await field.set_input_files(path)
        return ""
    try:
        async with frame.page.expect_file_chooser(timeout=2000) as asked:
            await _click(frame, control)
        await (await asked.value).set_files(path)
    except WaitedError:
        return "it does not ask for a file"
    return ""


async def _click(frame: Frame, control: Control, times: int = 1) -> bool:
    mouse = frame.page.mouse
    for attempt in range(4):
        if point := await _point(frame, control, "aim"):
            await mouse.click(*point, click_count=times)
            if await call(frame, "landed"):
                return True
            await asyncio.sleep(0.05)
        elif attempt:
            break
        else:
            await call(frame, "blur")  # suggestions and calendars go away once their field is left
            await call(frame, "settled", _SETTLE_MS)
    return False


async def _hover(frame: Frame, control: Control) -> bool:
    if point := await _point(frame, control, "point"):
        await frame.page.mouse.move(*point)
    return bool(point)


async def _drag(frame: Frame, control: Control, other_frame: Frame, onto: Control) -> bool:
    """In small moves, since a page takes one leap for no drag at all."""
    mouse = frame.page.mouse
    if not await _point(other_frame, onto, "point") or not (start := await _point(frame, control, "point")):
        return False
    await mouse.move(*start)
    await mouse.down()
    await mouse.move(start[0] + 6, start[1] + 6, steps=3)
    end = await _point(other_frame, onto, "middle") or start  # by now the thing dragged may cover it
    await mouse.move(*end, steps=_DRAG_STEPS)
    await asyncio.sleep(0.1)  # sortable lists look where the pointer is on a timer
    await mouse.move(end[0] + 1, end[1] + 1)
    await mouse.up()
    return end != start


async def _point(frame: Frame, control: Control, how: str) -> Point | None:
    if not (point := await call(frame, how, control.ref)):
        return None
    if frame.parent_frame:
        element = await frame.frame_element()
        if box := await element.bounding_box():
            inset = await element.evaluate("el => [el.clientLeft, el.clientTop]")
            return point[0] + box["x"] + inset[0], point[1] + box["y"] + inset[1]
    return point[0], point[1]
