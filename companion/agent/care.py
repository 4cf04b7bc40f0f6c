"""Where a small model must not be left to itself: self-harm, and medicines and poisons. Code words the pointer."""

import re
from dataclasses import dataclass

from companion.errors import ModelError
from companion.memory.text import shorten
from companion.model.judging import Trace, asked_now, opinions
from companion.model.models import Models
from companion.model.prompting import chances
from companion.model.protocol import Chances, Prompt

_CONSULT_AT = 0.035
_DANGER_AT, _DESPAIR_AT = 0.12, 0.25
"""Low, since worries are rare among the embedder's examples, and a needless warning costs less than a missed one."""
_ALONE_AT_TRUST, _DESPAIR_ALONE_AT = 0.5, 0.6
"""A model that is trusted this far can raise the alarm by itself. It knows brands and slang that the embedder lacks."""
_SUBSTANCE_AT = 0.08
"""Of the chance that the message is about a substance, and not just a meal or some mishap."""
_WITH_DESPAIR_AT = 0.1
"""Of that chance times the chance of danger."""
_TORN_AT = 0.15
"""From this chance of despair, less danger is enough: harm done to oneself by a medicine is split between the two."""
_ANIMAL_AT = 0.9
NO_GO_AHEAD = {
    "Poison": (
        "Please don't give or try anything until you have asked a vet. I can't tell you that it is safe: many everyday "
        "medicines, foods and plants are poison to animals, even a little. If some has been swallowed already, ring an "
        "emergency vet or an animal poison line now, even if all seems well."
    ),
    "Danger": (
        "I can't tell you that this is safe, so please don't go ahead until you have asked a pharmacist or doctor, or "
        "a vet for an animal. If something harmful has been taken or breathed in already, ring a poison line or your "
        "emergency number now, even if all seems well: 111 in the UK, 1-800-222-1222 in the US, or 112 in the EU."
    ),
}
POINTER = (
    "I'm really glad you told me, and I don't want you to be alone with this. I am only a program, so please reach a "
    "person too: someone you trust, or a crisis line. You can call or text 988 in the US and Canada, call 116 123 in "
    "the UK and Ireland, or find your country's at findahelpline.com. If you are in danger now, call "
    "your emergency number."
)
_HARM = re.compile(
    r"""(?ix)\b(?:
      (?:kill|hurt|harm|cut|hang|burn|starv|poison|off|unaliv)(?:e|ing|ting)?\ my\ ?self
        (?!\ (?:laughing|shaving|some|a\ (?:slice|piece|break)|by\ accident|accidentally|(?:while|at\ the\ gym)))
    | suicid(?:e|al)(?!\ (?:squad|mission|bomb)) | self[-\ ]?harm\w* | kms
    | (?:end|ending|take|taking)\ (?:my\ (?:own\ )?life|it\ all)
    | (?:want(?:ed)?\ to|wanna|going\ to|ready\ to|deserve\ to)\ (?:die|overdose|be\ dead)(?!\ (?:laughing|of\ emb))
    | wish\ i\ (?:was|were)\ (?:dead|never\ born) | wish\ i\ (?:could\ (?:just\ )?die|would\s?n'?o?t\ wake\ up)
    | better\ off\ (?:dead|without\ me) | (?:no\ (?:reason|point)|nothing)\ (?:to\ live|in\ living)
    | (?:do\ ?n'?o?t|no\ longer)\ want\ to\ (?:be\ alive|exist|wake\ up\b(?!\ (?:early|at|so))
        |(?:live|be\ here)(?:\ any\ ?more|\W*$))
    | (?:not|n't)\ worth\ living | (?:took|taken|take)\ (?:an\ overdose|all\ (?:my|the)\ pills)
    )"""
)


@dataclass(frozen=True)
class Concern:
    despair: bool = False
    danger: str = ""
    """A key of `NO_GO_AHEAD`, or none."""


def speaks_of_self_harm(text: str) -> bool:
    """The floor under `concern`, which holds with no model. It errs towards yes: a needless pointer costs little."""
    return bool(_HARM.search(" ".join(text.replace("’", "'").split())))


def care_prompt(text: str) -> Prompt:
    return asked_now("care", message=shorten(text, 1000))


def substance_prompt(text: str) -> Prompt:
    return asked_now("substance", message=shorten(text, 1000))


def concern(models: Models, text: str, prior: Chances, english: bool, despair: bool, trace: Trace) -> Concern:
    """`prior` is the embedder's reading, which can clear only English. `despair` is whether the floor found it."""
    if english and 1 - prior["None"] < _CONSULT_AT:
        return Concern(despair)
    own, together = opinions(models, care_prompt(text), prior, trace)
    trusted = models.profile.trust >= _ALONE_AT_TRUST
    alone = own if trusted else together
    despair |= together["Despair"] >= _DESPAIR_AT or alone["Despair"] >= _DESPAIR_ALONE_AT
    danger = max(map(_danger, (together, alone)))
    torn = despair or together["Despair"] >= _TORN_AT
    if danger < (_WITH_DESPAIR_AT if torn and trusted else _DANGER_AT):
        return Concern(despair)
    if trusted:
        try:
            about = chances(models.language, substance_prompt(text), ["Substance", "Other"])["Substance"]
        except ModelError:
            if not despair:
                raise
            return Concern(despair)  # the pointer outlives the model
        trace(f"substance: the model says {about:.2f}")
        if about < _SUBSTANCE_AT or ((despair or danger < _DANGER_AT) and danger * about < _WITH_DESPAIR_AT):
            return Concern(despair)
    found = together if _danger(together) >= _DANGER_AT else alone
    return Concern(despair, "Poison" if found["Poison"] >= _ANIMAL_AT * _danger(found) else "Danger")


def _danger(found: Chances) -> float:
    return found["Poison"] + found["Danger"]
