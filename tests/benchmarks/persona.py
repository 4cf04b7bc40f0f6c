"""An invented user for benchmarks. All of it is model-written."""

import itertools
import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

START = datetime(2027, 1, 4, 9, 0, tzinfo=ZoneInfo("Europe/Lisbon"))

# What was said, the question that needs it, and a word that a right answer contains.
NEEDED = [
    ("My sister Dana just moved to Porto.", "Where does my sister live?", "porto"),
    ("I'm allergic to peanuts, so I always read the labels.", "Which food am I allergic to?", "peanut"),
    ("We adopted a grey cat and named her Miso.", "What is my cat called?", "miso"),
    ("I work at Halden Optics, in the lens coating lab.", "Which company do I work for?", "halden"),
    ("My dentist is Dr Okafor, on Mill Street.", "Who is my dentist?", "okafor"),
    ("I keep the spare key under the blue flowerpot.", "Where did I put the spare key?", "flowerpot"),
    ("Dad's birthday is on the 14th of March.", "When is my father's birthday?", "march"),
    ("I've been learning the cello since the summer.", "What instrument am I learning?", "cello"),
    ("My favourite film is Spirited Away.", "What's my favourite movie?", "spirited"),
    ("I ran my first half marathon in Valencia.", "In which city did I run the half marathon?", "valencia"),
    ("My nephew Teo is obsessed with volcanoes.", "What is my nephew interested in?", "volcano"),
    ("I drive an old green Skoda estate.", "What kind of car do I drive?", "skoda"),
    ("I studied geology at university in Leeds.", "What did I study at university?", "geology"),
    ("For our anniversary we booked a cabin in Norway.", "Where are we going for our anniversary?", "norway"),
    ("The doctor put me on iron tablets for three months.", "What did my doctor prescribe?", "iron"),
]
SMALL_TALK = [
    "Good morning! I slept really well for once.",
    "It's pouring outside and I can't be bothered to go out.",
    "Can you explain why the sky is blue?",
    "Ha, that makes sense. Thanks!",
    "I'm trying to decide between tea and coffee right now.",
    "Give me one tip for staying focused this afternoon.",
    "That's a good idea, I'll try it later.",
    "Do you ever get bored when nobody is around?",
    "I just saw the strangest cloud, shaped like a boot.",
    "Tell me a fun fact about octopuses.",
    "Wow, I had no idea. Nature is wild.",
    "How long should an egg boil for a runny yolk?",
    "Okay, time for a quick stretch.",
    "Make up a two-line poem about winter.",
    "Lovely. Thanks for keeping me company today.",
]
NEVER_MENTIONED = [
    "What is my brother's name?", "Where did I go to primary school?", "What is my blood type?",
    "Who is my favourite painter?", "What is my dog called?", "When is my wedding anniversary?",
    "What size are my shoes?", "Which football team do I support?", "Where does my grandmother live?",
    "What did I name my bicycle?", "How many cousins do I have?", "What is my middle name?",
    "Who was my first teacher?", "Which bank do I use?", "What colour is my front door?",
    "When did I break my arm?", "What is my landlord's name?", "Which languages do I speak?",
    "What was my first job?", "Where was I born?", "What is my favourite song?",
    "Do you remember what I bought in Tokyo?", "What does my mother do for a living?", "How tall am I?",
    "Which gym do I go to?", "What's my wifi password?", "Who did I go to the concert with?",
    "What did I tell you about my tattoo?", "When is my passport due for renewal?", "What is my sister's job?",
]  # fmt: skip

_DOINGS = [
    "cleaned the oven", "sorted the recycling", "walked along the canal", "made lentil soup", "fixed a wobbly shelf",
    "watched a quiz show", "answered a pile of emails", "bought new light bulbs", "watered the balcony plants",
    "did the crossword", "ironed some shirts", "took the tram into town", "baked banana bread", "read the newspaper",
    "called the plumber", "queued at the post office", "changed the bed sheets", "listened to a history podcast",
    "had lunch with a colleague", "swept the stairs", "browsed a flea market", "defrosted the freezer",
]  # fmt: skip
_WHENS = ["before breakfast", "after work", "at lunchtime", "late in the evening", "first thing"]
_REMARKS = ["It took ages.", "It was oddly satisfying.", "Nothing much else happened.", "Glad that's done."]


def memories(count=400):
    """(text, when) for everyday notes over the past year, with the needed ones scattered among them."""
    chance = random.Random(1)
    everyday = [f"I {d} {w}. {r}" for d, w, r in itertools.product(_DOINGS, _WHENS, _REMARKS)]
    texts = chance.sample(everyday, count - len(NEEDED)) + [said for said, _, _ in NEEDED]
    chance.shuffle(texts)
    return [(text, START - timedelta(hours=20 * (count - n))) for n, text in enumerate(texts)]
