"""The optional first interview. Code asks the questions, so that it takes five minutes on any model."""

from dataclasses import dataclass

from companion.memory.statements import BeliefKind


@dataclass(frozen=True)
class Question:
    text: str
    kind: BeliefKind
    topic: str = ""


INTERVIEW = (
    Question("Where do you live?", "fact", "home"),
    Question("What do you do for work or study?", "fact", "occupation"),
    Question("Who are the important people, or pets, in your life?", "person"),
    Question("What do you enjoy in your free time?", "preference"),
    Question("What are you working towards at the moment?", "goal"),
    Question("What do you know a lot about?", "knowledge"),
    Question("How would you like me to talk to you?", "instruction"),
)
