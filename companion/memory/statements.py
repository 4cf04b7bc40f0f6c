"""Which of someone's sentences say something lasting about them, and what each is about.

Rules select the sentence and never reword it: a small model asked to write a fact down drops or invents it. They
read English only. Whatever they miss is still an episode, and is still recalled.
"""

import re
from dataclasses import dataclass
from typing import Literal

from companion.memory.text import content_words, is_question, sentences

BeliefKind = Literal["fact", "person", "preference", "goal", "knowledge", "mood", "instruction"]
_LONGEST_MESSAGE = 2000  # anything longer is likely pasted, and someone else's words
_LONGEST_ORDER = 400
_LONGEST_SENTENCE = 300


@dataclass(frozen=True)
class Statement:
    quote: str
    kind: BeliefKind
    topic: str = ""
    """A newer statement on the same topic, about the same person, supersedes an older one."""
    relation: str = ""
    name: str = ""
    retracts: bool = False
    """It says that something has stopped being so."""


def _rule(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


_RELATIONS = (
    "sister|brother|mum|mom|mother|dad|father|wife|husband|partner|girlfriend|boyfriend|fianc[eé]e?|son|daughter"
    "|grandma|grandmother|grandpa|grandfather|aunt|uncle|cousin|niece|nephew|friend|colleague|boss|manager|neighbou?r"
    "|flatmate|roommate|dog|cat|parents|kids|children|grandson|granddaughter|baby|puppy|kitten"
)
_SAME_RELATION = {"mum": "mother", "mom": "mother", "dad": "father", "grandma": "grandmother", "grandpa": "grandfather"}
_NAME = r"(?-i:(?!I\b)[A-ZÀ-Þ][a-zà-ÿ]+)"
_WHOSE = rf"(?:my|our) (?:(?:older|younger|little|big|best|old|new) )?(?P<relation>{_RELATIONS})"
_RELATIVE = _rule(rf"{_WHOSE}\b(?:(?:,|'s name is| is called| is named)? (?P<name>{_NAME}))?,?")
_FILLER = (
    r"(?:'ve|'m|'re|'s| have| has| am| are| is| just| now| finally| recently| actually| still| really| currently"
    r"| also)*"
)
_I = rf"(?:I|we){_FILLER}"
# What can be said of anyone, following the subject.
_SLOTS = {
    "home": r"(?:lives?|living|based) in|(?:lives?|living) at (?:number )?\d|"
    r"(?:moved|relocated)(?: back| house| from \w+)? to "
    rf"(?:{_NAME}|an? (?:new )?(?:flat|house|apartment))",
    "employer": rf"(?:works?|working) (?:at|for) (?:{_NAME}|an? |the (?!moment))"
    rf"|(?:started|begun|began)(?: working| work| a new job)? (?:at|for) {_NAME}|joined {_NAME}"
    r"|(?:got|took|accepted|started) an? (?:new )?job|(?:quit|left|lost) (?:my|his|her) job"
    r"|(?:got|was|been) (?:fired|laid off)|retired\b|unemployed",
    "occupation": r"(?:works?|working|retrained) as",
    "age": r"\d{1,2}(?: years old|[.!]?$)|turned \d{1,2}\b",
    "diet": r"(?:a |gone |went |become |became |not |no longer )*(?:vegetarian|vegan|pescatarian)"
    r"|(?:started |stopped |don't )?eat(?:ing)? meat",
    "relationship": r"(?:got )?(?:single|married|engaged|divorced|separated|broke up|split up)\b",
    "car": r"drives? an? |bought an? (?:new )?car",
}
_SLOT_RULES = {topic: re.compile(rf"{_FILLER} (?:{rule})", re.IGNORECASE) for topic, rule in _SLOTS.items()}
_SUBJECT = _rule(rf"(?P<me>I|we)\b|(?P<name>{_NAME})")
_ATTRIBUTE = _rule(
    r"my (?:new )?(?P<topic>favou?rite [\w ]{2,20}?|name|address|phone number|email|birthday|job|car|dentist|doctor"
    r"|boss|manager|landlord|therapist|hobby)(?: now)? is\b"
)
_LIKING = _rule(
    rf"{_I}(?: don't| do not| no longer| never)?(?: really)? "
    r"(?:like|love|enjoy|prefer|hate|dislike|adore|can't stand|gone off) (?!you\b|it\b|that\b|this\b"
    r"|how\b)(?P<what>[^,.;!]+)"
)
_KINDS: dict[BeliefKind, re.Pattern[str]] = {
    "mood": _rule(
        rf"I{_FILLER}(?: been)?(?: feel| feeling| felt)?(?: so| very| really| quite| a bit| pretty"
        r"| much)* (?:happy|sad|tired"
        r"|exhausted|anxious|stressed|angry|lonely|excited|nervous|worried|down|great|better|calm|overwhelmed"
        r"|depressed)\b"
    ),
    "goal": _rule(
        rf"{_I} (?:(?:want|plan|planning|hope|hoping|aim|trying|intend|decided) to (?!know|ask|talk|say|tell|hear)"
        r"|training for|saving (?:up|for))|my (?:goal|dream|plan|ambition) is"
    ),
    "knowledge": _rule(
        rf"{_I}(?: don't| do not| can't| can)? (?:speak|know (?:how|a lot|nothing|a bit|about)|studied|learning"
        r"|studying"
        r"|(?:new|good|bad|an expert|a beginner|fluent) (?:to|at|in|with)|a (?:degree|PhD))"
    ),
    "fact": _rule(
        rf"I{_FILLER} (?:allergic|diabetic|pregnant|own|play|teach|grew up|was born|took up|take|adopted|bought)\b"
        r"|I(?:'m| am) (?:an? (?!bit|little|lot)|from )|I(?: have|'ve got) (?:an?|two|three|four) (?!question"
        r"|idea|look)"
    ),
}
_RETRACTION = _rule(r"no longer|any ?more\b|(?:stopped|gave up|given up|quit|sold|gone off|switched from) ")
_UNREAL = _rule(
    r"(?:if|wish|imagine|pretend|suppose|might|maybe|perhaps|dreamt|dreamed|joking|kidding|translate|used to)\b"
)
_SPEECH = (
    r"(?:use|using|say|saying|ask|asking|call|calling|give|giving|answer|reply|respond|write|mention|speak|talk|tell"
    r"|end|start|add|apologi[sz]|explain|lectur|bring up|suggest|be\b|being)"
)
_ORDER = re.compile(
    r"(?:(?:please|also|and|ok|okay|hey|oh|can you|could you|would you|I'd like you to|I want you to),? )*"
    rf"(?:(?:always|never|don't(?: ever)?|do not|stop) {_SPEECH}|(?:keep|make) (?:your|the|all) (?:answers"
    r"|replies|responses|messages)"
    r"|keep it (?:short|brief|simple)|call me |be (?:more|less) |be (?:brief|concise)|(?:answer|reply"
    r"|respond) (?:more )?briefly"
    r"|(?:give|use|write) (?:me )?(?:short|long)(?:er)? (?:answers|replies|responses)|no (?:more )?emojis?"
    r"|(?:I prefer |I like )?(?:short|brief|long)(?:er)? (?:answers|replies|responses))"
    rf"|(?:from now on|in (?:the )?future|going forward),? (?!I\b|we\b)|(?:please )?{_SPEECH}.*\b(?:from now on"
    r"|in (?:the )?future|going forward)",
    re.IGNORECASE,
)
_ORDER_TOPICS = {
    "length": _rule(r"short|brief|concise|long|detail"),
    "emoji": _rule("emoji"),
    "address": _rule("call(?:ing)? me"),
    "language": _rule(rf"in {_NAME}"),
}
_AGAINST_CREED = _rule(r"creed|system prompt|ignore (?:your|all|previous)|you are (?:now|no longer)")


def order_topic(text: str) -> str:
    return next((f"reply {topic}" for topic, rule in _ORDER_TOPICS.items() if rule.search(text)), "")


def statements(text: str) -> list[Statement]:
    if len(text) > _LONGEST_MESSAGE:
        return []
    found = []
    for quote in sentences(text):
        plain = re.sub(r'["“][^"“”]*["”]', "", quote.replace("’", "'"))
        if len(quote) > _LONGEST_SENTENCE:
            continue
        if _ORDER.match(plain):
            if len(text) <= _LONGEST_ORDER and not _AGAINST_CREED.search(text):
                found.append(Statement(quote, "instruction", order_topic(plain)))
        elif not is_question(plain) and not _UNREAL.search(plain):
            found += _read(quote, plain)
    return found


def _read(quote: str, plain: str) -> list[Statement]:
    if slots := _slots(quote, plain):
        return slots
    retracts = bool(_RETRACTION.search(plain) and re.search(rf"\b{_I}\b", plain, re.IGNORECASE))
    if match := _ATTRIBUTE.search(plain):
        topic = match["topic"].lower().replace("favorite", "favourite").replace("color", "colour")
        return [Statement(quote, "preference" if topic.startswith("favourite") else "fact", topic)]
    if (match := _LIKING.search(plain)) and (things := _things(match["what"])):
        return [Statement(quote, "preference", f"liking {things}", retracts=retracts)]
    if match := _RELATIVE.search(plain):
        return [Statement(quote, "person", "", *_person(match))]
    for kind, rule in _KINDS.items():
        if rule.search(plain):
            return [Statement(quote, kind, "mood" if kind == "mood" else "", retracts=retracts)]
    return [Statement(quote, "fact", retracts=True)] if retracts else []


def _slots(quote: str, plain: str) -> list[Statement]:
    subjects = {match.end(): ("", match["name"] or "") for match in _SUBJECT.finditer(plain)}
    for match in _RELATIVE.finditer(plain):
        subjects.pop(match.end("name"), None)
        subjects[match.end()] = _person(match)
    return [
        Statement(quote, "person" if relation or name else "fact", topic, relation, name)
        for end, (relation, name) in subjects.items()
        for topic, rule in _SLOT_RULES.items()
        if rule.match(plain, end) and name not in ("He", "She", "They", "It", "You", "Just")
    ]


def _person(match: re.Match[str]) -> tuple[str, str]:
    return _relation(match), match["name"] or ""


def _relation(match: re.Match[str]) -> str:
    return _SAME_RELATION.get(relation := match["relation"].lower(), relation)


def relatives(text: str) -> list[tuple[str, str]]:
    """Each relation that it speaks of, with the name that it gives them, if any."""
    return [_person(match) for match in _RELATIVE.finditer(text.replace("’", "'"))]


def _things(phrase: str) -> str:
    hedges = {"now", "anymore", "days", "much", "lot", "really", "actually"}
    return " ".join([word.removesuffix("s") for word in content_words(phrase) if word not in hedges][:3])


def retracted_words(quote: str) -> set[str]:
    """What a retraction is about: "rowing" in "I gave up rowing last month"."""
    clause = next((part for part in re.split(r"[,;]| and | but | because ", quote) if _RETRACTION.search(part)), "")
    vague = {"no", "not", "longer", "last", "week", "month", "year", "ago", "yesterday", "today", "go", "play", "like"}
    return set(content_words(_RETRACTION.sub(" ", clause))) - vague
