"""Where a model server is, and whether that is this computer."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from companion.errors import InputError

USUAL = {
    "ollama": "http://127.0.0.1:11434",
    "llama-server": "http://127.0.0.1:8080",
    "lm-studio": "http://127.0.0.1:1234",
    "vllm": "http://127.0.0.1:8000",
}


def is_server(model: str) -> bool:
    return model.lower().startswith(("http://", "https://")) or model.partition("#")[0].lower() in USUAL


@dataclass(frozen=True)
class Address:
    root: str
    """Without the `/v1` that OpenAI's calls have."""
    host: str
    model: str
    """What stood after `#`, for a server that has several."""

    @classmethod
    def of(cls, given: str) -> "Address":
        where, _, model = given.strip().partition("#")
        try:
            parts = urlsplit(USUAL.get(where.lower(), where))
            host, _ = parts.hostname, parts.port
        except ValueError:
            host = None
        if not host or parts.query:
            raise InputError(f"{given}: is not a server's address, such as http://127.0.0.1:8080/v1.")
        if "@" in parts.netloc:
            raise InputError("That address has a password in it, which is not stored. Put a key in COMPANION_API_KEY.")
        return cls(f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/v1')}", host, unquote(model))

    def __str__(self) -> str:
        return f"{self.root}#{self.model}" if self.model else self.root

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return (address := ipaddress.ip_address(self.host)).is_loopback or address.is_unspecified
        return self.host == "localhost"
