"""What a study will cost. Each arm is rehearsed once with scripted choices, and its prompts are counted."""

import zlib
from bisect import bisect_left
from collections.abc import Callable, Sequence

from companion.lab.kernel.record import recording
from companion.lab.kernel.spec import Json, Spec
from companion.lab.studies.playing import PREFIXES, played
from companion.memory.text import content_words
from companion.model.catalogue import CHAT_MODELS
from companion.model.protocol import Prompt, Sampling, Written
from companion.model.scripted import ScriptedBackend, ScriptedModel, WordEncoder

READS, WRITES = 35, 11
"""Tokens a second, for SmolLM3 on two cores of a laptop."""
_MEGABYTES = CHAT_MODELS["smollm3-3b"].megabytes
_CHARACTERS_A_TOKEN, _TEMPLATE_TOKENS, _SHARE_WRITTEN = 3.8, 8, 0.6


def _shared(one: str, other: str) -> int:
    """The length of the start that they have in common."""
    return bisect_left(range(min(len(one), len(other))), True, key=lambda end: one[: end + 1] != other[: end + 1])


class _Meter(ScriptedModel):
    """Counts what the engine would not have cached. Its answers are arbitrary, and differ as the prompts do."""

    def __init__(self) -> None:
        super().__init__({})
        self.tokens_read = self.tokens_written = 0.0
        self._cached: dict[str, str] = {}

    def score(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        text = self._count(prompt)
        return [-(zlib.crc32(f"{answer}{text}".encode()) % 9973) / 5000 - place for place, answer in enumerate(answers)]

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        on_text: Callable[[str], object] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Written:
        number = zlib.crc32(f"{self._count(prompt)}{sampling.seed}".encode())
        tokens = _SHARE_WRITTEN * sampling.max_tokens
        self.tokens_written += tokens
        words = ("".join(chr(97 + (number * (n + 7) ** k) % 23) for k in (1, 2, 3)) for n in range(int(tokens)))
        return Written(f"I {' '.join(words)}.", "complete")

    def _count(self, prompt: Prompt) -> str:
        text = "\n".join(message.text for message in prompt.messages) + prompt.opening
        known = max((_shared(text, other) for other in self._cached.values()), default=0)
        self.tokens_read += (len(text) - known) / _CHARACTERS_A_TOKEN + _TEMPLATE_TOKENS
        self._cached.pop(prompt.name, None)
        self._cached = dict([*self._cached.items(), (prompt.name, text)][-PREFIXES:])
        return text


def estimate(specs: Sequence[Spec]) -> Json:
    arms: Json = {}
    for spec in specs:
        if spec.arm not in arms:
            arms[spec.arm] = {"runs": sum(other.arm == spec.arm for other in specs)} | _one_run(spec)
    totals = {name: sum(arm[name] * arm["runs"] for arm in arms.values()) for name in ("read", "written", "seconds")}
    return {"runs": len(specs), "arms": arms} | totals


def _one_run(spec: Spec) -> Json:
    meter = _Meter()
    backend = ScriptedBackend(meter, WordEncoder(lambda text: set(content_words(text))), lambda *_: ())
    with recording(None, spec) as record, played(record, lambda: backend, rehearsal=True):
        decisions = len(record.decisions())
    size = CHAT_MODELS[spec.model].megabytes / _MEGABYTES if spec.model in CHAT_MODELS else 1
    seconds = size * (meter.tokens_read / READS + meter.tokens_written / WRITES)
    counts = {"read": meter.tokens_read, "written": meter.tokens_written, "seconds": seconds}
    return {"decisions": decisions} | {name: round(count) for name, count in counts.items()}
