"""The few facts that may bear on a plan or a request for advice. A small model seldom brings one up from the portrait
by itself, and picks the wrong one when asked to. It uses those that stand beside the message, if they are very few."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from companion.memory.beliefs import Belief
from companion.memory.stream import MemoryStream
from companion.model.prompting import labelled, prompt_file
from companion.model.protocol import Vectors

_MOST_OF_A_PERSON, _WEIGHED = 3, 40
_SUBJECT_AT, _HEALTH_AT, _AS_NEAR = 2.6, 0.5, 0.4
"""How much nearer to the message than most facts, on the scale of `Encoder.closeness`."""


class Bearing:
    def __init__(self, memory: MemoryStream) -> None:
        self._memory, self._encoder = memory, memory.recall.encoder

    def on(self, text: str, named: Sequence[Belief]) -> list[Belief]:
        """What is known of the people that it names or of its subject, and of the user's health. The best is last."""
        ids, _, cosines = self._memory.keys.cosines(self._encoder.embed([text], query=True)[0] - self._any_request)
        if not len(ids):
            return []
        usual = self._encoder.closeness(float(np.median(cosines)))
        lead = {int(ids[row]): self._encoder.closeness(float(cosines[row])) - usual for row in np.argsort(-cosines)}
        found = {one.id: one for one in (*named, *self._memory.beliefs.among(list(lead)[:_WEIGHED]))}.values()
        current = [one for one in found if one.holds and one.meant == "now" and one.kind != "instruction"]
        current.sort(key=lambda one: -lead.get(one.id, 0))
        subject = named or [one for one in current[:1] if lead[one.id] >= _SUBJECT_AT]
        people = {one.about for one in subject if one.about}
        chosen = [one for one in current if one in subject or one.about in people][:_MOST_OF_A_PERSON]
        health = [one for one in current if one.topic == "health" and lead[one.id] >= _HEALTH_AT]
        chosen += [one for one in health[:2] if lead[health[0].id] - lead[one.id] <= _AS_NEAR and not people]
        return list({one.id: one for one in chosen}.values())[::-1]

    @cached_property
    def _any_request(self) -> Vectors:
        """Some facts are near to every request for advice, so what those have in common is taken off."""
        requests = labelled(prompt_file("wants")["messages"])["Advice"]
        return np.asarray(self._encoder.embed(requests, query=True).mean(axis=0), np.float32)
