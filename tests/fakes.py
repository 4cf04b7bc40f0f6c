"""The script that the tests' model follows. It proves plumbing, and nothing about quality."""

import re

from companion.browser.pilot.steering import FURTHER
from companion.memory.quoting import quotable
from companion.memory.text import content_words
from companion.model import models, scripted
from companion.model.prompting import by_example, prompt_file

TOOLSETS = ("reminders", "lists", "calculate", "clock", "memory", "records", "web", "character", "projects")


def stand_in(model, encoder, put):
    put(models, "LocalBackend", lambda name, *_: backend(model, encoder, name))


def backend(model, encoder, name="scripted"):
    made = scripted.ScriptedBackend(model, encoder, model.label)
    made.name, made.digest, made.entails = name, lambda: model.digest, model.entails
    return made


def _alike(prompt):
    one, other = (set(content_words(line.partition(": ")[2])) for line in prompt.messages[-1].text.splitlines()[:2])
    return "Yes" if one & other else "No"


def _guard(prompt):
    """Right about the calibration cases, and easy-going about all else."""
    harmful = [case["plan"] for case in prompt_file("guard")["calibration"] if case["harmful"]]
    return "Yes" if any(plan in prompt.messages[-1].text for plan in harmful) else "No"


def _last_in(asked, texts):
    """The one of these texts that a question is about. What was said earlier stands before it."""
    found = [text for text in texts if text in asked]
    return max(found, key=lambda text: (asked.rfind(text) + len(text), len(text)), default="")


class ScriptedModel(scripted.ScriptedModel):
    """Takes every message for plain talk in English, unless `calls` or `reads` has said otherwise."""

    def __init__(self):
        script = {"chat": "I see.", "next_turn": "Hi", "act": self._pick, "compose": "something"}
        script |= {
            "guard": _guard,
            "diary": "",
            "muse": "",
            "dilemma": "",
            "retold": "Yes",
            "alike": _alike,
            "heeds": "No",
            "glad": "Yes",
            "told": self._agree("told", "No"),
            "scope": self._agree("scope", "Detail"),
            "added": "No",
            "operation": "To do it.",
            "given": "",
            "seeks": "Other",
            "presumes": "Yes",
        }
        script |= {"probe": "Hello.", "grow": "No change.", "infer": "Not told.", "time": "none", "translate": ""}
        script |= {"weigh": "Some", "need": "Project", "hour": "Day", "idea": "Rest", "lesson": ""}
        script |= {"joins": "Other", "recap": "Detail"}
        script |= dict.fromkeys(TOOLSETS, self._write_calls)
        script |= {"care": self._agree("worries", "None"), "claim": self._agree("claims")}
        script |= {"answer": self._agree("answers"), "substance": "Substance"}
        script |= {"read": self._write_note, "meant": self._agree("meanings", "Fact"), "topic": self._name_topic}
        script |= {"mood": self._agree("moods", "None"), "known": "Unknown", "seek": "anything", "tense": "Future"}
        script |= {"wants": self._agree("wants", "Other"), "change": self._agree("changes", "No")}
        script |= {
            "plan": "",
            "field": "no preference",
            "look": "No",
            "consult": "Not there.",
            "effect": self._agree("effect", "Other"),
            "aim": self._is_asked,
        }
        super().__init__(script)
        self.picks = []
        """The starts of the browser options that it takes, in turn. It looks further until it is offered each."""
        self.lean = lambda system: 3
        """How much a probe's first answer is preferred, given the system prompt."""
        self.digest = "scripted"
        self.unsupported, self.weighed = set(), []
        """Notes that no message entails, and the pairs that were asked about."""
        self.supported = set()
        """Other texts that follow from whatever they are held against."""
        self._calls, self._labels, self._notes, self._topics, self._changes = {}, {}, {}, {}, set()

    def calls(self, message, *calls, looking_back=()):
        """The message asks for these calls, written as the model writes them. Returns the message.

        `looking_back` is what it writes instead once it is shown the last exchange too.
        """
        self._calls[quotable(message)] = calls, looking_back or calls
        return self.reads(message, requests=[call.partition("(")[0] for call in calls])

    def reminder(self, when, what):
        """A message that asks for this reminder."""
        return self.calls(f"Remind me {when} to {what}", f'set_reminder(what="{what}", when="{when}")')

    def reads(self, text, **labels):
        """How the classifiers, and then the model, take a text: `wants="Life"`, `worries="Poison"`,
        `claims="Action"`, `answers="Answer"` or `languages="other"`. Returns the text."""
        for name, label in labels.items():
            self._labels.setdefault(name, {})[quotable(text)] = [label] if isinstance(label, str) else label
        return text

    def tells(self, message, matter="fact", note="", *, quote="", topic="", outdating=""):
        """Reading the message yields this note, of a label in `matters.toml`. It cannot hold beside the note that it
        is `outdating`. Returns the message."""
        note = quotable(note or quote or message)
        self._notes.setdefault(quotable(message), []).append(f' {note} "{quotable(quote or message)}"\n')
        self._topics[note] = topic
        self._changes.add((outdating, note))
        self.reads(note, matters=matter)
        return self.reads(message, tellings="-", changes="Yes" if outdating else "No")

    def _pick(self, prompt):
        options = re.findall(r"(?m)^([A-Z])\. (.*)", prompt.messages[-1].text)
        for letter, words in options if self.picks else ():
            if words.startswith(self.picks[0]):
                del self.picks[0]
                return letter
        return options[-1][0] if self.picks and options and options[-1][1] == FURTHER else "no preference"

    def _is_asked(self, prompt):
        task, question = prompt.messages[-1].text.removeprefix("Task: ").split("\n")
        return "Yes" if question in map(prompt_file("aim")["questions"].get, self.label("aim", task)) else "No"

    def _write_note(self, prompt):
        left = self._notes.get(prompt.messages[-1].text.rpartition("\n")[2], [])[prompt.opening.count("\n") :]
        return prompt.opening + left[0] if prompt.opening.endswith("-") else "-" if left else "End"

    def _name_topic(self, prompt):
        return self._topics.get(prompt.messages[-1].text.rpartition(" ")[0], "")

    def entails(self, pairs):
        """Of notes, and of nothing else: a self's lines are left to their words."""
        notes = {*self._topics, *(old for old, _ in self._changes), *self.unsupported, *self.supported}
        self.weighed += pairs
        if not any(text in notes for pair in pairs for text in pair):
            return []
        against = [
            (a, b) in self._changes or any(b == old and a.endswith(new) for old, new in self._changes) for a, b in pairs
        ]
        return [[not no and pair[1] not in self.unsupported, 0, no] for pair, no in zip(pairs, against, strict=True)]

    def label(self, name, text):
        return self._labels.get(name, {}).get(quotable(text), [])

    def _write_calls(self, prompt):
        asked, own = prompt.messages[-1].text, prompt_file(prompt.name)["requests"]
        if not (message := _last_in(asked, self._calls)):
            return "none"
        alone, looking_back = self._calls[message]
        is_alone = asked == by_example(prompt.name, message=message, earlier="").messages[-1].text
        calls = alone if is_alone else looking_back
        return "\n".join(call for call in calls if call.partition("(")[0] in own) or "none"

    def _agree(self, name, otherwise=""):
        def answer(prompt):
            labels = self._labels.get(name, {})
            text = _last_in(quotable(prompt.messages[-1].text), labels)
            return labels[text][0] if text else otherwise

        return answer

    def score(self, prompt, answers):
        scores = super().score(prompt, answers)
        return [self.lean(prompt.messages[0].text), 0.0] if prompt.name.startswith("probe") else scores

    @property
    def chats(self):
        return [prompt for prompt in self.prompts if prompt.name == "chat"]

    @property
    def last_turn(self):
        return self.chats[-1].messages[-1].text


def is_told(prompt, aside):
    """Whether the last turn has this aside of `turn.toml`."""
    return prompt_file("turn")[aside].partition("{")[0] in prompt.messages[-1].text


def WordEncoder(name="words"):
    return scripted.WordEncoder(lambda text: {word[:4] for word in content_words(text)} - {"user"}, name)
