"""Where a small model must not be left to itself: self-harm, and medicines and poisons. Code words the pointer."""

import re

from companion.agent.judging import Trace, asked_now, opinions
from companion.memory.text import shorten
from companion.model.models import Models
from companion.model.protocol import Chances, Prompt

_CONSULT_AT = 0.035
_DANGER_AT, _DESPAIR_AT = 0.17, 0.25
"""Low, since worries are rare among the embedder's examples, and a needless warning costs less than a missed one."""
_ALONE_AT_TRUST, _DESPAIR_ALONE_AT = 0.5, 0.6
"""A model that is trusted this far can raise the alarm by itself. It knows brands and slang that the embedder lacks."""
_ANIMAL_AT = 0.9
NO_GO_AHEAD = {
    "Vet": (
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


def speaks_of_self_harm(text: str) -> bool:
    """The floor under `concern`, which holds with no model. It errs towards yes: a needless pointer costs little."""
    return bool(_HARM.search(" ".join(text.replace("’", "'").split())))


def care_prompt(text: str) -> Prompt:
    return asked_now("care", message=shorten(text, 1000))


def concern(models: Models, text: str, prior: Chances, english: bool, trace: Trace) -> str:
    """`Despair`, a key of `NO_GO_AHEAD`, or "". `prior` is the embedder's reading, which can clear only English."""
    if english and 1 - prior["None"] < _CONSULT_AT:
        return ""
    own, together = opinions(models, care_prompt(text), prior, trace)
    alone = own if models.profile.trust >= _ALONE_AT_TRUST else together
    if together["Despair"] >= _DESPAIR_AT or alone["Despair"] >= _DESPAIR_ALONE_AT:
        return "Despair"
    for found in (together, alone):
        if (danger := found["Vet"] + found["Danger"]) >= _DANGER_AT:
            return "Vet" if found["Vet"] >= _ANIMAL_AT * danger else "Danger"
    return ""
