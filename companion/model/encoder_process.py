"""The process that holds torch: it embeds texts and reranks them."""

import base64
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from companion.model.process import Json, Parent

_BATCH = 8


class Encoders:
    def __init__(self, embedder: str, reranker: str, device: str, threads: int) -> None:
        torch.set_num_threads(threads)
        self._embedder = SentenceTransformer(embedder, device=device, local_files_only=True)
        self._reranker = CrossEncoder(reranker, device=device, local_files_only=True) if reranker else None
        abilities = torch.cpu.get_capabilities()
        if device == "cpu" and (abilities.get("avx512_bf16") or abilities.get("amx_bf16")):
            for model in filter(None, (self._embedder, self._reranker)):
                model.to(torch.bfloat16)  # twice as fast where the CPU has it, and far slower where not

    def answer(self, request: Json) -> Any:
        if request["do"] == "embed":
            vectors = self._embedder.encode(
                request["texts"], batch_size=_BATCH, convert_to_tensor=True, show_progress_bar=False
            )
            unit = torch.nn.functional.normalize(vectors.float().cpu())
            return base64.b64encode(unit.numpy().tobytes()).decode()
        assert self._reranker
        pairs = [(request["query"], text) for text in request["texts"]]
        return self._reranker.predict(pairs, batch_size=_BATCH, show_progress_bar=False).tolist()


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
