"""Finding out what a server is and what it can do, by trying. One may take an option and ignore it."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from companion.config import ModelSettings
from companion.errors import ModelError, RemoteError
from companion.model.protocol import Message, Prompt, Sampling, Scores
from companion.model.servers.address import Address
from companion.model.servers.dialects import Dialect, Listed, dialect_of
from companion.model.servers.making_do import top_scores
from companion.model.servers.wire import RefusedError, Wire

_HELLO = Prompt("probe", [Message("user", "Say hello.")])
_UNLIKELY = "zq7"


@dataclass(frozen=True)
class Probed:
    dialect: Dialect
    version: str
    has_grammars: bool
    scores: Scores

    def lacks(self) -> list[str]:
        """What is off or weaker on it, for the user."""
        found = ["It may repeat its own phrases more."]
        if self.scores != "exact":
            found.append("It gives no exact scores, so snapshots and the drift meter are off.")
        if self.scores == "none":
            found.append("It gives no probabilities, so the lab is off, it asks more often, and it misjudges more.")
        if not self.has_grammars:
            found.append("It takes no grammar, so calls and notes are checked afterwards, and more of them fail.")
        return found


def models_at(address: Address, settings: ModelSettings) -> tuple[Dialect, dict[str, Listed]]:
    if not address.is_local:
        _require_consent(address.host, f"{address.root}: is on another computer", settings)
    dialect = dialect_of(Wire(address))
    dialect.model = address.model.removesuffix(":latest")
    try:
        return dialect, dialect.models()
    except (KeyError, TypeError, AttributeError):
        raise ModelError(f"{address.root}: lists its models in a way that cannot be read.") from None


def probe(address: Address, settings: ModelSettings) -> Probed:
    dialect, models = models_at(address, settings)
    dialect.model = dialect.model or (next(iter(models)) if len(models) == 1 else "")
    if not (listed := models.get(dialect.model)):
        names = ", ".join(f"{address.root}#{name}" for name in list(models)[:20])
        raise ModelError(f"{address}: name one of its models: {names}" if models else f"{address.root}: has no model.")
    if listed.remote_host:
        host = urlsplit(listed.remote_host).hostname or listed.remote_host
        _require_consent(host, f"{address}: runs at {host}, and not on this computer", settings)
    dialect.window = min(listed.window or settings.context_tokens, settings.context_tokens)

    def written(sampling: Sampling) -> str:
        return "".join(token.text for token in dialect.complete(_HELLO, sampling, bool))

    if dialect.continues and not _works(lambda: written(Sampling(1)) is not None):
        dialect.continues = False
    written(Sampling(1))  # if it cannot write at all, its own reason is the one to give
    has_grammars = _works(lambda: written(Sampling(8, grammar=f'root ::= "{_UNLIKELY}"')) == _UNLIKELY)
    scores: Scores = "none"
    if _works(lambda: max(dialect.exact(_HELLO, [_UNLIKELY])) < -1):
        scores = "exact"
    elif dialect.continues and _works(lambda: bool(top_scores(dialect, _HELLO, ["Hello"]))):
        scores = "top"
    return Probed(dialect, listed.version, has_grammars, scores)


def _works(attempt: Callable[[], bool]) -> bool:
    try:
        return attempt()
    except (RefusedError, KeyError, TypeError, IndexError):
        return False


def _require_consent(host: str, where: str, settings: ModelSettings) -> None:
    if settings.remote.lower() != host.lower():
        raise RemoteError(f"{where}. All that you say, and what it remembers of you, would be sent there.", host=host)
