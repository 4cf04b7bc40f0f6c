import pytest

from companion.model.engine.reasoning import Visible, close_open_block


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (["<think>", "hm", "</think>", "\n\n", "Hi"], "Hi"),
        (list("<think>a < b</think> So 1 < 2 <"), "So 1 < 2 <"),
        (["<think>", "never closed"], ""),
        (["<|channel|>", "analysis", "<|message|>", "hm", "<|channel|>", "final", "<|message|>", "Hi"], "Hi"),
        (["Hi", "<|message|>", "!"], "Hi!"),
    ],
)
def test_reasoning_is_hidden(pieces, shown):
    visible = Visible({"<|channel|>", "<|message|>"})
    assert "".join(map(visible.feed, pieces)) + visible.finish() == shown


def test_a_block_opened_by_the_template_is_closed():
    assert close_open_block("assistant\n<think>\n").rstrip().endswith("</think>")
