"""Whether one sentence follows from another, by a model made for that. A small chat model gets half of these wrong.

Its process lives only for one batch, since comparing selves is rare.
"""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from companion.model.process import Child, Parent

_LABELS = ("entailment", "neutral", "contradiction")
_BATCH = 8


def infer(folder: Path, pairs: Sequence[tuple[str, str]], threads: int) -> list[list[float]]:
    """For each pair, the chances that the first entails the second, says nothing of it, and contradicts it."""
    with closing(Child("companion.model.entailment", "entailment model")) as child:
        return list(child.call({"folder": str(folder), "pairs": pairs, "threads": threads}))


def _serve() -> None:
    import torch  # only in the child
    from sentence_transformers import CrossEncoder

    parent = Parent()
    request = parent.requests.get()
    torch.set_num_threads(request["threads"])
    model = CrossEncoder(request["folder"], device="cpu", local_files_only=True).float()
    chances = model.predict(request["pairs"], batch_size=_BATCH, apply_softmax=True, show_progress_bar=False)
    parent.send(request["id"], result=chances[:, [model.config.label2id[label] for label in _LABELS]].tolist())


if __name__ == "__main__":
    _serve()
