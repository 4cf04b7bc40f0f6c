"""Putting what code has worded into the language of the user's message."""

import re

from companion.agent.judging import asked_now
from companion.memory.text import shorten
from companion.model.models import Models
from companion.model.protocol import Prompt, Sampling

_LONGEST = 500


def translation_prompt(text: str, message: str) -> Prompt:
    return asked_now("translate", message=shorten(message, 120), text=" ".join(text.split()))


def translated(models: Models, text: str, message: str) -> str:
    """Empty unless the model is trusted with this and has kept every figure, and added none."""
    if not models.profile.translates or len(text) > _LONGEST:
        return ""
    prompt = translation_prompt(text, message)
    written = models.language.write(prompt, Sampling(40 + len(text) // 2))
    faithful = written.ending == "complete" and _figures(written.text) == _figures(text)
    return written.text.strip() if faithful and written.text.split() != text.split() else ""


def _figures(text: str) -> set[int]:
    return {int(figure) for figure in re.findall(r"\d{1,9}", text)} - {0}
