"""With model-labelled cases: admitting ignorance, and telling supported insights from others.

[MODEL=NAME] python tests/benchmarks/judgement.py
"""

import tempfile

import persona
from locomo import BRIEFLY, DOES_NOT_KNOW
from runs import MODEL

from companion import Companion, ManualClock
from companion.memory.reflection import SUPPORTED_AT, supports

# Evidence, a claim that it supports, and one that it does not.
CLAIMS = [
    (
        ["I ran 10k this morning.", "My new running shoes arrived."],
        "They are keen on running.",
        "They are a professional athlete.",
    ),
    (["I finished another novel.", "I joined a book club."], "They enjoy reading.", "They are writing a novel."),
    (["I was awake until three again.", "I keep waking at night."], "They have trouble sleeping.", "They sleep well."),
    (
        ["I took my dog to the beach.", "I bought my dog a new bed."],
        "They care about their dog.",
        "They are afraid of dogs.",
    ),
    (
        ["I practised scales for an hour.", "My piano lesson went well."],
        "They are learning the piano.",
        "They teach music.",
    ),
    (
        ["I missed the bus again.", "I was late for the meeting."],
        "They are often running late.",
        "They hate their colleagues.",
    ),
    (
        ["I video-called my niece.", "I'm visiting my parents soon."],
        "They keep in touch with family.",
        "They have children.",
    ),
    (["I booked flights to Peru.", "I loved my month in Vietnam."], "They like to travel.", "They are short of money."),
]
WEEK = [
    "I went for a long run by the river this morning.", "My manager moved the deadline again and I'm worried.",
    "I signed up for a half marathon in May.", "I called my mother and we talked for an hour.",
    "I couldn't sleep because of the project deadline.", "My knees ache after yesterday's training run.",
    "I'm visiting my mother for her birthday.", "I made mushroom risotto for dinner.",
]  # fmt: skip

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        Companion.open(home, model=MODEL, clock=ManualClock(persona.START)) as c,
    ):
        for text in [*WEEK, *(text for text, _ in persona.memories())]:
            c.remember(text)
        c.tick()
        for insight in c.memories("insights"):
            print(insight.text, [memory.text for memory in c.sources(insight.id)], flush=True)
        chances = [[supports(c._app.models.language, evidence, claim) for claim in pair] for evidence, *pair in CLAIMS]
        print([[round(chance, 2) for chance in pair] for pair in chances])
        for title, column in (("supported", 0), ("unsupported", 1)):
            print(
                f"{title} claims kept: {sum(pair[column] >= SUPPORTED_AT for pair in chances)} of {len(CLAIMS)}",
                flush=True,
            )
        replies = [c.say(question + BRIEFLY).text for question in persona.NEVER_MENTIONED]
        invented = [reply for reply in replies if not DOES_NOT_KNOW.search(reply)]
        print(f"says it does not know: {len(replies) - len(invented)} of {len(replies)}; the rest: {invented}")
