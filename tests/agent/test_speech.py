"""However a model's text is cut into pieces, what is streamed is what is stored."""

from hypothesis import given
from hypothesis import strategies as st

from companion.agent.manner import choose_manner
from companion.agent.speech import Speech
from companion.memory.support import Grounds
from companion.model.protocol import Prompt, Written

PIECES = [" Ryan", "air", " TAP", " I'm", " here", " if", " is", ".", "…", "\n", " ", " 4", "50", ",", ' "', "?", "😀"]


class Pieces:
    def __init__(self, pieces):
        self.left = iter(pieces)

    def write(self, prompt, sampling, on_text, stop):
        for piece in self.left:
            on_text(piece)
            if stop():
                return Written("", "stopped")
        return Written("", "complete")


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=16), min_size=20, max_size=20), st.sampled_from([True, None])
)
def test_any_stream_of_pieces(streams, known):
    question = "Which airline did I book?"
    for pieces in streams:
        shown, grounds = [], Grounds.of(question, ["I booked with TAP."], []) if known else None
        speech = Speech(choose_manner(question, known, [], 100, 0.5), grounds, shown.append, lambda: False)
        written = speech.write(Pieces(pieces), Prompt("chat", []))
        assert (written.text, written.ending) == ("".join(shown), "complete")
        assert not grounds or "TAP" in written.text or grounds.lacking(written.text) == []
