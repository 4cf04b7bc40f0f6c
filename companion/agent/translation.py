"""Putting what code has worded into the language of the user's message."""

from companion.memory.text import figures, shorten
from companion.model.judging import asked_now
from companion.model.models import Models
from companion.model.protocol import Prompt, Sampling

_LONGEST = 500
_NAMED = r'root ::= "English:" | [A-Z] [a-z]+ ": " [^\n]+'


def translation_prompt(text: str, message: str) -> Prompt:
    return asked_now("translate", message=shorten(message, 120), text=" ".join(text.split()))


def translated(models: Models, text: str, message: str) -> str:
    """Empty unless the model is trusted with this and has kept every figure, and added none."""
    if not models.profile.translates or len(text) > _LONGEST:
        return ""
    prompt = translation_prompt(text, message)
    written = models.language.write(prompt, Sampling(40 + len(text) // 2, grammar=_NAMED))
    language, _, words = written.text.partition(":")  # unless it names the language first, it drifts into another
    faithful = written.ending == "complete" and figures(words) == figures(text)
    return words.strip() if faithful and language != "English" else ""
