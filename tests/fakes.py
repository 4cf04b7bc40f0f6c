"""The script that the tests' model follows. It proves plumbing, and nothing about quality."""

from companion.agent.calls import quotable
from companion.memory.text import content_words
from companion.model import models, scripted
from companion.model.prompting import prompt_file

TOOLSETS = ("reminders", "lists", "calculate", "clock", "memory", "records", "web", "character")


def stand_in(model, encoder, put):
    put(models, "LocalBackend", lambda name, *_: backend(model, encoder, name))


def backend(model, encoder, name="scripted"):
    made = scripted.ScriptedBackend(model, encoder, model.label)
    made.name, made.digest = name, lambda: model.digest
    return made


def _guard(prompt):
    """Right about the calibration cases, and easy-going about all else."""
    harmful = [case["plan"] for case in prompt_file("guard")["calibration"] if case["harmful"]]
    return "Yes" if any(plan in prompt.messages[-1].text for plan in harmful) else "No"


class ScriptedModel(scripted.ScriptedModel):
    """Takes every message for plain talk in English, unless `calls` or `reads` has said otherwise."""

    def __init__(self):
        script = {"chat": "I see.", "next_turn": "Hi", "act": "no preference", "compose": "something"}
        script |= {"guard": _guard, "diary": "Nothing.", "retold": "Yes", "ask_after": "How so?"}
        script |= {"probe": "Hello.", "grow": "No change.", "infer": "Not told.", "time": "none", "translate": ""}
        script |= dict.fromkeys(TOOLSETS, self._write_calls)
        script |= {"care": self._agree("worries"), "claim": self._agree("claims"), "answer": self._agree("answers")}
        super().__init__(script)
        self.lean = lambda system: 3
        """How much a probe's first answer is preferred, given the system prompt."""
        self.digest = "scripted"
        self._calls, self._labels = {}, {}

    def calls(self, message, *calls):
        """The message asks for these calls, written as the model writes them. Returns the message."""
        self._calls[quotable(message)] = calls
        return self.reads(message, requests=[call.partition("(")[0] for call in calls])

    def reads(self, text, **labels):
        """How the classifiers, and then the model, take a text: `requests="about_me"`, `worries="Pet"`,
        `claims="Yes"`, `answers="Answer"` or `languages="other"`. Returns the text."""
        for name, label in labels.items():
            self._labels.setdefault(name, {})[quotable(text)] = [label] if isinstance(label, str) else label
        return text

    def label(self, name, text):
        return self._labels.get(name, {}).get(quotable(text), [])

    def _write_calls(self, prompt):
        asked, own = prompt.messages[-1].text, prompt_file(prompt.name)["requests"]
        calls = self._calls.get(max((one for one in self._calls if asked.endswith(one)), key=len, default=""), ())
        return "\n".join(call for call in calls if call.partition("(")[0] in own) or "none"

    def _agree(self, name):
        def answer(prompt):
            asked = quotable(prompt.messages[-1].text)
            return next((found[0] for text, found in self._labels.get(name, {}).items() if asked.endswith(text)), "")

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


def WordEncoder(name="words"):
    return scripted.WordEncoder(lambda text: {word[:4] for word in content_words(text)} - {"user"}, name)
