"""The text in a scanned page or a picture, in reading order. This runs in the reading process."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
from PIL import Image, ImageOps

from companion.documents import read_bytes
from companion.errors import InputError
from companion.sources.limits import LARGEST_FILE, MOST_PIXELS

_LONGEST_SIDE = 1700
"""A page at about 150 dots an inch."""
_COLUMN_WIDTH = 0.25
"""The least share of the width that a column of prose takes. Narrower ones are a table's, which is read by rows."""


class Line(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str


def read_page(path: Path, number: int) -> str:
    with closing(pypdfium2.PdfDocument(read_bytes(path, LARGEST_FILE))) as pdf:
        page = pdf[number - 1]
        return _read(page.render(scale=_LONGEST_SIDE / max(page.get_size())).to_pil())


def read_picture(path: Path) -> str:
    data, too_large = read_bytes(path, LARGEST_FILE), f"{path}: has more than the limit of {MOST_PIXELS:,} pixels."
    try:
        picture = Image.open(BytesIO(data))
        if picture.width * picture.height > MOST_PIXELS:
            raise InputError(too_large)
        upright = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{path}: is damaged, or is not really a picture.") from None
    upright.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return _read(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright))


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR  # an extra

    return RapidOCR(params={"Global.log_level": "error"})


def _read(picture: Image.Image) -> str:
    found = _engine()(picture.convert("RGB"))
    if found.boxes is None or not found.txts:
        return ""
    corners = np.asarray(found.boxes, float) @ [1, 1j]
    tops = corners[:, 1] - corners[:, 0]
    level = corners * np.exp(-1j * np.angle(tops.sum()))  # the page may have lain askew
    lines = [
        Line(box.real.min(), box.imag[:2].mean(), box.real.max(), box.imag[2:].mean(), text)
        for box, text in zip(level, found.txts, strict=True)
    ]
    width = max(line.right for line in lines) - min(line.left for line in lines)
    return "\n".join(in_reading_order(lines, width))


def in_reading_order(lines: list[Line], width: float) -> Iterator[str]:
    """Cuts the page between columns where it can, and else at its widest gap across."""
    waiting = [lines]
    while waiting:
        block = waiting.pop()
        if parts := _columns(block, width) or _halves(block):
            waiting += reversed(parts)
        else:
            yield " ".join(line.text for line in sorted(block))


def _columns(block: list[Line], width: float) -> list[list[Line]]:
    ordered = sorted(block)
    for place in range(1, len(ordered)):
        sides = [ordered[:place], ordered[place:]]
        if max(line.right for line in sides[0]) <= ordered[place].left and all(
            max(line.right - line.left for line in side) >= _COLUMN_WIDTH * width for side in sides
        ):
            return sides
    return []


def _halves(block: list[Line]) -> list[list[Line]]:
    """Boxes overlap a little, so a gap is measured between the middles of lines."""
    ordered = sorted(block, key=lambda line: line.top + line.bottom)
    gaps = np.diff([(line.top + line.bottom) / 2 for line in ordered])
    if not gaps.size or gaps.max() < np.median([line.bottom - line.top for line in block]) / 2:
        return []
    place = int(gaps.argmax()) + 1
    return [ordered[:place], ordered[place:]]
