"""The process that embeds texts and reranks them."""

import base64
from pathlib import Path
from typing import Any

import numpy as np

from companion.model.bert import Bert
from companion.model.process import Json, Parent


class Encoders:
    def __init__(self, embedder: str, reranker: str, device: str) -> None:
        self._embedder: Any
        self._reranker: Any
        if device == "cpu":
            self._embedder, self._reranker = Bert(Path(embedder)), reranker and Bert(Path(reranker))
        else:
            from sentence_transformers import CrossEncoder, SentenceTransformer  # takes seconds

            self._embedder = SentenceTransformer(embedder, device=device, local_files_only=True)
            self._reranker = reranker and CrossEncoder(reranker, device=device, local_files_only=True)

    def answer(self, request: Json) -> Any:
        if request["do"] == "embed":
            vectors = np.asarray(self._embedder.encode(request["texts"]), np.float32)
            return base64.b64encode((vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).tobytes()).decode()
        return self._reranker.predict([(request["query"], text) for text in request["texts"]]).tolist()


def main() -> None:
    parent = Parent()
    request = parent.requests.get()
    encoders = Encoders(**request["load"])
    parent.send(request["id"], result=None)
    while True:
        request = parent.requests.get()
        parent.send(request["id"], result=encoders.answer(request))


if __name__ == "__main__":
    main()
