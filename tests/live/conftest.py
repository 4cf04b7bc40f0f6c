"""These tests run real llama.cpp on SmolLM2-135M, the real embedder and the real window."""

import pytest

from companion.model.files import fetch_gguf


@pytest.fixture(scope="session")
def gguf():
    return fetch_gguf("smollm2-135m", lambda _: None)
