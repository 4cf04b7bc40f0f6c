"""How a reply is steered where a small model will not do as it is told. The words are still the model's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from companion.agent.ruts import (
    AMNESIA,
    BOILERPLATE,
    CHEER,
    HELP_DESK,
    NOTES_READ_OUT,
    SIGN_OFFS,
    Ruts,
    habits,
    worn_condolences,
)
from companion.memory.beliefs import Belief
from companion.memory.moods import is_bad_news
from companion.memory.statements import whose_name
from companion.memory.text import content_words, is_question, sentences
from companion.model.protocol import Sampling

# Told that it has no such memory, it invents one or repeats the question. Starting its sentence for it works.
ADMISSION = "I don't know, and I don't remember you telling me"
# With the answer in plain view, it still says "I'm sorry, but as an AI…", or takes "My sister…" for its own.
_EVASIONS = ("I", "My", "As", "Sorry", "Unfortunately", "Based", "From", "According", "That")
_ABOUT_THEM = re.compile(
    r"(?i)\b(?:what|when|where|who|which|how)s?\b(?:(?!\byou)[^.?!])*?\b(?:(?P<own>my|our)|I|we|me)\b[^.!]*$"
)
"""Or it calls the question too personal. An answer that has begun with "Your" or "You" goes on to the fact."""
_ABOUT_THE_NOTE = (" words", " memory", " question", " message")  # which would follow "Your"
_SEVERAL = ("parents", "kids", "children", "friend", "colleague")
_ECHOES = ("From", "According")  # it would otherwise read its notes out: "From my clock, it is…"
_FACT_TEMPERATURE = 0.2
_SHORT_REPLY_WORDS = 8
_SMALL_TALK_WORDS = 25
"""Each reply that runs on makes the next one longer, until a "morning" gets six sentences."""
_LONGEST_SMALL_TALK = 500
_BRIEFLY = re.compile(r"(?i)\b(?:brief(?:ly)?|concise(?:ly)?|short(?:er|ly)?|(?:few|one|single) words?|too long)\b")
_NOT_BRIEFLY = re.compile(r"(?i)\b(?:too (?:short|brief)|(?:not|n't|never|less)(?: \w+){0,4} (?:short|brief|concise))")
_OPEN_QUESTION = re.compile(r"(?i)\b(?:what|when|where|who|which|why|how)\b")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never)\b|n['’]t\b")
_LEAD_INS = frozenset(("is", "are", "was", "were", "has", "have", "had", "on", "in", "at", "of", "for", "that"))
_NEEDS_ROOM = re.compile(
    r"(?i)\b(?:write|list|steps|recipe|story|poem|code|detail\w*|more|translate|summari[sz]e|again|repeat)\b"
)
_WANTS_SOMETHING = re.compile(
    r"(?i)\b(?:your?|u|please|pls|help|advice|ideas?|tips?|explain|describe|suggest|recommend|wonder(?:ing)?|curious"
    r"|(?:give|tell|show|teach|walk|talk|get|find|quiz) me|let['’]?s"
    r"|I(?: need| want|['’]d like) (?:an?|some|to know))\b"
    r"|(?:^|[.!,] )(?:yes|yeah|yep|sure|go on|go ahead|continue|keep going|more|what|how|why|which|where|when|who|is"
    r"|are|any|write|list|translate|summari[sz]e|make|name|plan|compare|define|draft|create|fix|check|rewrite|count"
    r"|calculate|convert|say|imagine|pretend)\b|:\s|[`*]"
)
_WANTS_A_VIEW = re.compile(r"(?i)\b(?:should|could|would|tips?|ideas?|suggest|recommend|think)\b")
_FIRST_PERSON = re.compile(r"(?i)\b(?:I|me|my|we|our)\b")


@dataclass(frozen=True)
class Manner:
    sampling: Sampling
    opening: str = ""
    enough_words: int | None = None
    """End the reply with the sentence in which it reaches this many."""
    terse_answer_to: str = ""
    """A question that the reply should not repeat. Such a reply is shown only once it is whole."""
    ruts: Ruts = field(default_factory=Ruts)

    def has_overrun(self, text: str) -> bool:
        """Whether `text` has started a sentence too many."""
        if self.enough_words is None:
            return False
        finished = " ".join(sentences(text)[:-1])
        return len(finished.split()) >= self.enough_words and ":" not in finished


def choose_manner(
    message: str,
    known: bool | None,
    instructions: Sequence[Belief],
    max_tokens: int,
    temperature: float,
    replies: Sequence[str] = (),
    user_name: str = "",
) -> Manner:
    """`known` is whether memory has the answer, for a question that only memory could answer."""
    lengths = [belief.quote for belief in instructions if belief.topic == "reply length"]
    roomy, small_talk = bool(_NEEDS_ROOM.search(message)), _is_small_talk(message)
    enough = _SHORT_REPLY_WORDS if any(map(_wants_short, lengths)) and not roomy else None
    later = () if roomy and not small_talk else (*SIGN_OFFS, *NOTES_READ_OUT, *habits(replies, small_talk))
    if known is None:
        out_of_tune = CHEER if is_bad_news(message) else worn_condolences(replies)
        unasked = (*later, *BOILERPLATE, *out_of_tune) if small_talk else ()
        not_memory = small_talk or _WANTS_A_VIEW.search(message) or not _FIRST_PERSON.search(message)
        return Manner(
            Sampling(max_tokens, temperature, not_first=_ECHOES, vary=True),
            enough_words=_SMALL_TALK_WORDS if small_talk and not lengths else enough,
            ruts=Ruts((*AMNESIA, *unasked, *[ADMISSION] * bool(not_memory)), later, user_name),
        )
    if not known:
        return Manner(Sampling(max_tokens, temperature), ADMISSION, enough_words=1)
    sampling = Sampling(max_tokens, min(temperature, _FACT_TEMPERATURE), not_first=_EVASIONS)
    if _wants_short(message):
        return Manner(sampling, enough_words=1, terse_answer_to=message)
    if (relation := whose_name(message)) and relation not in _SEVERAL and message.count("?") < 2:
        return Manner(sampling, f"Your {relation} is called", enough_words=1)
    about = _ABOUT_THEM.search(message)
    opening = ("Your" if about["own"] else "You") if about else ""
    sampling = replace(sampling, not_first=_ABOUT_THE_NOTE) if opening else sampling
    return Manner(sampling, opening, enough_words=enough, ruts=Ruts(AMNESIA, later, user_name))


def greeting_manner(max_tokens: int, temperature: float, user_name: str) -> Manner:
    asks_name = ("What's your name", "What is your name") if user_name else ()
    ruts = Ruts((*HELP_DESK, *asks_name), user_name=user_name)
    return Manner(Sampling(max_tokens, temperature, not_first=_ECHOES, vary=True), ruts=ruts)


def without_restating(answer: str, question: str) -> str:
    """ "Your sister lives in Porto." becomes "Porto." Forbidding it to restate the question makes it less accurate."""
    if not _OPEN_QUESTION.search(question) or " or " in question:
        return answer
    asked = {word[:4] for word in content_words(question)}
    parts, cut, strays = answer.split(), 0, 0
    for position, part in enumerate(parts):
        stems = {word[:4] for word in content_words(part)}
        strays += bool(stems - asked)
        # One new verb may stand among the question's words, as "went" does for "go". A name or number is the answer.
        if _NEGATION.search(part) or strays > 1 or (stems - asked and not (cut and part.isalpha() and part.islower())):
            break
        if stems and stems <= asked:
            cut = position + 1
    while cut and cut < len(parts) and parts[cut].lower() in _LEAD_INS:
        cut += 1
    rest = " ".join(parts[cut:])
    return rest[0].upper() + rest[1:] if cut and content_words(rest) else answer


def _is_small_talk(message: str) -> bool:
    """It tells something, and asks for nothing."""
    asks = any(map(is_question, sentences(message))) or _WANTS_SOMETHING.search(message)
    return 0 < len(message) <= _LONGEST_SMALL_TALK and not asks


def _wants_short(text: str) -> bool:
    return bool(_BRIEFLY.search(text) and not _NOT_BRIEFLY.search(text.replace("’", "'")))
