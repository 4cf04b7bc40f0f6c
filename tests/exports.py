"""Invented exports of Claude, WhatsApp and Telegram, and views of what an import stored."""

NAMED = "WhatsApp Chat with Alice.txt"
ROOT = "00000000-0000-4000-8000-000000000000"


def stored(companion):
    return [(memory.voice, memory.speaker, memory.text) for memory in reversed(companion.memories(limit=1000))]


def texts(companion):
    return [text for _, _, text in stored(companion)]


def times(companion):
    return [f"{memory.at:%Y-%m-%d %H:%M}" for memory in reversed(companion.memories(limit=1000))]


def turn(name, parent, sender, *blocks, **more):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"uuid": name, "parent_message_uuid": parent, "sender": sender, "content": content, "text": "Flat.", **more}


def claude(*messages, **more):
    return [{"uuid": "one", "name": "Bees", "created_at": "2025-03-04T10:00:00.5Z", "chat_messages": messages, **more}]


CLAUDE = claude(
    turn("a", ROOT, "human", "I keep bees.", attachments=[{"extracted_content": "I am a landlord."}]),
    turn("b", "a", "assistant", "A first try."),
    turn("c", "a", "assistant", {"type": "thinking", "thinking": "Hm."}, "One.", {"type": "tool_use"}, "Two."),
    turn("d", "c", "human", "> I am a wasp.\n\nWho said that?", created_at="2025-03-04T10:07:00Z"),
)


ANDROID = """\
13/01/24, 09:00 - Messages and calls are end-to-end encrypted. Tap to learn more.
13/01/24, 09:01 - Alice: I am pregnant!
13/01/24, 09:02 - Zoë: Wonderful: when?

Tell me all. <This message was edited>
13/01/24, 09:03 - Alice: <Media omitted>
13/01/24, 09:03 - Alice changed the group name from "Us" to "Us: three"
13/01/24, 09:04 - Alice: IMG-20240113-WA0001.jpg (file attached)
The scan
13/01/24, 09:04 - Alice: plan.txt (file attached)
plan.txt
13/01/24, 09:05 - Alice: null
14/01/24, 21:06 - Alice: See clinic.org (it is good) <3
"""
IOS = """\
[1/13/24, 9:00:00\u202fAM] Us: \u200eMessages and calls are end-to-end encrypted.
[1/13/24, 9:01:10\u202fAM] \u202aAlice\u202c: I am pregnant!
[1/13/24, 9:02:20\u202fAM] Zoë: Wonderful: when?

Tell me all. \u200e<This message was edited>
\u200e[1/13/24, 9:03:00\u202fAM] Alice: \u200eimage omitted
\u200e[1/13/24, 9:04:00\u202fAM] Alice: The scan \u200eimage omitted
\u200e[1/13/24, 9:04:30\u202fAM] Alice: plan.txt • \u200e1 page \u200e<attached: 00000007-plan.txt>
[1/13/24, 9:05:00\u202fAM] Alice: \u200ePOLL:
Which name?
\u200eOPTION: Ada (1 vote)
[1/14/24, 9:06:00\u202fPM] Alice: See clinic.org (it is good) <3
"""
SAID = [
    ("other", "Alice", "I am pregnant!"),
    ("user", "user", "Wonderful: when?\n\nTell me all."),
    ("other", "Alice", "The scan"),
    ("other", "Alice", "See clinic.org (it is good) <3"),
]


def post(number, sender, account, text, **more):
    when = {"date": "2024-05-17T19:00:00", "date_unixtime": str(1715940000 + 60 * number)}
    return {"id": number, "type": "message", **when, "from": sender, "from_id": account, "text": text, **more}


def chat(kind, number, *messages, name="Hikers"):
    return {"name": name, "type": kind, "id": number, "messages": list(messages)}


GROUP = chat(
    "private_group",
    70,
    {"id": 1, "type": "service", "date": "2024-05-17T19:00:00", "actor": "Sam", "action": "create_group", "text": ""},
    post(2, "Sam", "user1", ["I ", {"type": "bold", "text": "love"}, " hills."]),
    post(3, "Ann", "user2", "Me too."),
    post(4, "Ann", "user2", "", photo="photos/a.jpg"),
    post(5, "Sam", "user1", "I won a prize.", forwarded_from="Bea"),
    post(6, "Sam", "user1", "I moved.", forwarded_from=None),
    post(7, "Sam", "user1", [{"type": "blockquote", "text": "I am ill."}, "\nGet well!"]),
    post(8, "Sam", "user1", "Sunny, 20 °C", via_bot="@weather"),
    post(9, None, "user3", "Bye."),
)
ACCOUNT = {
    "personal_information": {"user_id": 1, "first_name": "Sam"},
    "chats": {
        "list": [
            {"type": "saved_messages", "id": 1, "messages": [post(1, "Sam", "user1", "Buy boots.")]},
            chat("personal_chat", 4, post(2, "Sam", "user4", "I am another Sam."), name="Sam"),
            chat("personal_chat", 777000, post(3, "Telegram", "user777000", "Login code: 12345"), name="Telegram"),
            chat("bot_chat", 5, post(4, "Trains", "user5", "It is late."), name="Trains"),
        ]
    },
    "left_chats": {"list": [chat("public_channel", 6, post(1, "News", "channel6", "I resign."), name="News")]},
}
