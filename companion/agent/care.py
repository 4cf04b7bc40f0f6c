"""When someone speaks of harming themselves, code adds a pointer to human help. A small model may not."""

import re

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
    """Errs towards yes: a needless pointer costs little."""
    return bool(_HARM.search(" ".join(text.replace("’", "'").split())))
