"""The models that can be fetched by name, and which of them suits this computer."""

from dataclasses import dataclass

from companion.model.hardware import Hardware


@dataclass(frozen=True)
class Source:
    """Files in a Hugging Face repository."""

    repo: str
    revision: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class ChatModel:
    name: str
    title: str
    about: str
    licence: str
    megabytes: int
    gguf: Source | None
    """The publisher's own GGUF, tried first."""
    weights: Source | None = None
    """The publisher's safetensors, converted here when there is no GGUF to be had."""
    weights_megabytes: int = 0
    quantization: str = "Q4_K_M"

    @property
    def size(self) -> str:
        return _size(self.megabytes) + (f" ({_size(self.weights_megabytes)} if converted here)" if self.weights else "")


def _size(megabytes: int) -> str:
    return f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{megabytes} MB"


@dataclass(frozen=True)
class Encoder:
    source: Source
    neutral_cosine: float
    """Between related and unrelated texts. Each embedder has its own range."""
    cosine_weight: float
    """Puts a difference in cosine on the reranker's scale."""
    query_prefix: str = ""
    passage_prefix: str = ""


_LLAMA = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_SHARDED = (*_LLAMA[:-1], "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")
_BERT = (*_LLAMA, "special_tokens_map.json")
_SENTENCE = (*_BERT, "modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
_SMOL = "HuggingFaceTB/SmolLM2"
_GRANITE = "ibm-granite/granite-3.3-2b-instruct"
_ROOMY_GIGABYTES = 7.3
"""What a computer that was sold with 8 GB has left after its firmware and graphics."""
_FREE_GIGABYTES = 3.0
_GPU_GIGABYTES = 4.2
"""All of Qwen3 4B, with its cache."""
_GIGABYTES_BESIDE_A_GPU = 11
"""An 8 GB Mac's GPU reports over 5 GB, but that is the same memory that every other program needs."""

# Strongest first: when one fails, the next is offered.
CHAT_MODELS = {
    model.name: model
    for model in (
        ChatModel(
            name="qwen3-4b",
            title="Qwen3 4B",
            about="The most capable. Wants a GPU.",
            licence="Apache-2.0",
            megabytes=2500,
            gguf=Source("Qwen/Qwen3-4B-GGUF", "main", ("Qwen3-4B-Q4_K_M.gguf",)),
        ),
        ChatModel(
            name="smollm3-3b",
            title="SmolLM3 3B",
            about="The best for an ordinary laptop. Wants 8 GB of memory.",
            licence="Apache-2.0",
            megabytes=1920,
            gguf=Source("ggml-org/SmolLM3-3B-GGUF", "main", ("SmolLM3-Q4_K_M.gguf",)),
            weights=Source(
                "HuggingFaceTB/SmolLM3-3B",
                "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
                (*_SHARDED, "chat_template.jinja"),
            ),
            weights_megabytes=6170,
            quantization="Q4_0",
        ),
        ChatModel(
            name="granite-3.3-2b",
            title="Granite 3.3 2B",
            about="A little smaller than SmolLM3, and more formal.",
            licence="Apache-2.0",
            megabytes=1550,
            gguf=Source(f"{_GRANITE}-GGUF", "main", ("granite-3.3-2b-instruct-Q4_K_M.gguf",)),
            weights=Source(_GRANITE, "707f574c62054322f6b5b04b6d075f0a8f05e0f0", _SHARDED),
            weights_megabytes=5070,
            quantization="Q4_0",
        ),
        ChatModel(
            name="smollm2-1.7b",
            title="SmolLM2 1.7B",
            about="For small computers. Quicker, and misunderstands more.",
            licence="Apache-2.0",
            megabytes=1060,
            gguf=Source(f"{_SMOL}-1.7B-Instruct-GGUF", "main", ("smollm2-1.7b-instruct-q4_k_m.gguf",)),
            weights=Source(f"{_SMOL}-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", _LLAMA),
            weights_megabytes=3420,
        ),
        ChatModel(
            name="smollm2-360m",
            title="SmolLM2 360M",
            about="For very old computers. Often loses the thread.",
            licence="Apache-2.0",
            megabytes=390,
            gguf=Source(f"{_SMOL}-360M-Instruct-GGUF", "main", ("smollm2-360m-instruct-q8_0.gguf",)),
            weights=Source(f"{_SMOL}-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", _LLAMA),
            weights_megabytes=720,
            quantization="Q8_0",
        ),
        ChatModel(
            name="smollm2-135m",
            title="SmolLM2 135M",
            about="For testing only.",
            licence="Apache-2.0",
            megabytes=145,
            gguf=None,
            weights=Source(f"{_SMOL}-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", _LLAMA),
            weights_megabytes=270,
            quantization="Q8_0",
        ),
    )
}

EMBEDDERS = {
    "english": Encoder(
        Source("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52", _SENTENCE),
        0.82,
        60,
        "query: ",
        "passage: ",
    ),
    "multilingual": Encoder(
        Source(
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            _SENTENCE,
        ),
        0.55,
        30,
    ),
}
RERANKER = Source("cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a", _BERT)
ENTAILMENT = Source("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb", _BERT)


def default_model(hardware: Hardware) -> str:
    if hardware.gigabytes < _ROOMY_GIGABYTES or hardware.free_gigabytes < _FREE_GIGABYTES:
        return "smollm2-1.7b"
    fits_the_gpu = hardware.gpu_gigabytes >= _GPU_GIGABYTES and hardware.gigabytes >= _GIGABYTES_BESIDE_A_GPU
    return "qwen3-4b" if fits_the_gpu else "smollm3-3b"


def next_model(failed: str) -> str | None:
    """What to offer when `failed` cannot be fetched or fails its self-check."""
    names = list(CHAT_MODELS)
    rest = names[names.index(failed) + 1 :] if failed in CHAT_MODELS else [default_model(Hardware.detect())]
    return rest[0] if rest else None
