"""The real models, on this computer: llama.cpp, the embedder and the entailment model, each in a child process."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from companion.config import Settings
from companion.errors import CancelledError, ModelError
from companion.events import OnProgress, Progress
from companion.model.catalogue import CHAT_MODELS, ENTAILMENT, next_model
from companion.model.classifier import LinearClassifier
from companion.model.encoder import SentenceEncoder, encoder_sources
from companion.model.entailment import Entailment
from companion.model.files import content_hash, fetch_encoder, fetch_gguf, fingerprint, gguf_path
from companion.model.llama import LlamaModel
from companion.model.profiles import PROFILES, Profile
from companion.model.protocol import Call, Classifier, LanguageModel, Scores, Vectors
from companion.model.self_check import has_passed, run_self_check
from companion.paths import models_folder, write_atomically
from companion.system import usable_cores

_PROFILE = TypeAdapter(Profile)


class LocalBackend:
    def __init__(
        self,
        name: str,
        settings: Settings,
        on_progress: OnProgress,
        saved: Path | None = None,
        on_call: Callable[[Call], None] = lambda _: None,
        seed: int | None = None,
    ) -> None:
        self.name, self._settings, self._on_progress = name, settings, on_progress
        self.language: LanguageModel = LlamaModel(self._gguf, settings.model, saved, on_call, seed)
        self.encoder = SentenceEncoder(settings.memory, settings.model.threads, self._encoder_folders)
        self._entailment = Entailment(self.entailment_folder, settings.model.threads or usable_cores())
        self._profile = PROFILES.get(name)
        self._embedded: dict[str, Vectors] = {}
        self._closed = False

    def prepare(self) -> None:
        if not find_spec("llama_cpp"):
            raise ModelError(
                "llama.cpp is not installed, so only a model server can be used. "
                "To install it, run the launcher with COMPANION_BACKEND=auto."
            )
        try:
            path = self._gguf()
        except ModelError as error:
            raise self._with_offer(error) from None
        self._encoder_folders()
        if not has_passed(fingerprint(path)):
            self._on_progress(Progress("Checking that the model works"))
            try:
                run_self_check(self.language, str(path), fingerprint(path))
            except ModelError as error:
                self.language.unload()
                raise self._with_offer(error) from None

    def profile(self) -> Profile | None:
        if not self._profile:
            with suppress(OSError, ValidationError):  # then it is calibrated again
                self._profile = _PROFILE.validate_json(self._profile_path().read_bytes())
        return self._profile

    def keep_profile(self, profile: Profile) -> None:
        self._profile = profile
        write_atomically(self._profile_path(), _PROFILE.dump_json(profile).decode())

    def classifier(self, name: str, examples: Mapping[str, Sequence[str]]) -> Classifier:
        return LinearClassifier(name, examples, self.encoder, self._embedded, self._on_progress)

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        return self._entailment(pairs)

    def scores(self) -> Scores:
        return "exact"

    def digest(self) -> str:
        return content_hash(self._gguf())

    def _profile_path(self) -> Path:
        return models_folder() / "profiles" / f"{self._profile_key()}.json"

    def _profile_key(self) -> str:
        return fingerprint(gguf_path(self.name))

    def _gguf(self) -> Path:
        self._require_open()
        if self.name in CHAT_MODELS:
            return fetch_gguf(self.name, self._on_progress)
        if not (path := gguf_path(self.name)).is_file():
            raise ModelError(f"{path}: there is no such model file, and the named models are {', '.join(CHAT_MODELS)}.")
        return path

    def _encoder_folders(self) -> list[Path]:
        self._require_open()
        return [fetch_encoder(source, self._on_progress) for source in encoder_sources(self._settings.memory)]

    def entailment_folder(self) -> Path:
        self._require_open()
        return fetch_encoder(ENTAILMENT, self._on_progress)

    def unload(self) -> None:
        self.language.unload()
        self.encoder.unload()
        self._entailment.unload()

    def close(self) -> None:
        self._closed = True
        self.unload()

    def _require_open(self) -> None:
        """Keeps a thread that is still at work from starting a process."""
        if self._closed:
            raise CancelledError("The companion was closed.")

    def _with_offer(self, error: ModelError) -> ModelError:
        if not (name := next_model(self.name)):
            return error
        model = CHAT_MODELS[name]
        return ModelError(f"{error} You could try {model.title}, {model.size}, {model.licence}.", offer=name)
