"""How each kind of server is asked. They all speak OpenAI's chat, which says nothing of grammars or of scores."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from companion.errors import ModelError
from companion.model.engine.reasoning import close_open_block
from companion.model.protocol import Ending, Message, Prompt, Sampling
from companion.model.servers.wire import RefusedError, Wire

Json = dict[str, Any]
Stop = Callable[[], bool]
TOP = 20
_TOP_K, _MIN_P, _BYTES_A_TOKEN, _TOKENS_A_TURN = 40, 0.1, 3.3, 6
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


class Token(NamedTuple):
    text: str
    logprob: float | None = None
    rivals: dict[str, float] = {}  # noqa: RUF012  (it is never changed)
    """The likeliest tokens in its place, with their log-probabilities."""
    ending: Ending | None = None


class Listed(NamedTuple):
    window: int
    """0 if the server does not say."""
    remote_host: str = ""
    version: str = ""


@dataclass
class Dialect:
    """Any server of OpenAI's chat completions. It cannot be made to go on from an opening."""

    wire: Wire
    model: str = ""
    window: int = 0
    title = "The server"
    continues = False

    def models(self) -> dict[str, Listed]:
        listed = self.wire.get("/v1/models")["data"]
        return {one["id"]: Listed(one.get("max_model_len") or 0) for one in listed}

    def count(self, messages: Sequence[Message]) -> int:
        """A guess, on the high side."""
        return sum(_TOKENS_A_TURN + int(len(text.encode()) / _BYTES_A_TOKEN) for _, text in messages)

    def complete(self, prompt: Prompt, sampling: Sampling, stop: Stop, **more: Any) -> Generator[Token, None, None]:
        body = {"model": self.model, "messages": _turns(prompt), "max_tokens": sampling.max_tokens}
        body |= {"temperature": sampling.temperature} | ({} if sampling.seed is None else {"seed": sampling.seed})
        for chunk in self.wire.stream("/v1/chat/completions", body | more, stop):
            for choice in chunk.get("choices", ()):
                chances = (choice.get("logprobs") or {}).get("content")
                yield _token(choice["delta"].get("content") or "", chances, choice.get("finish_reason"))

    def exact(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        raise RefusedError(f"{self.wire.root}: gives no exact scores.")


class LmStudio(Dialect):
    title = "LM Studio"

    def models(self) -> dict[str, Listed]:
        """Those that are loaded, if any is."""
        listed = [one for one in self.wire.get("/api/v0/models")["data"] if one.get("type") != "embeddings"]
        loaded = [one for one in listed if one.get("state") == "loaded" or one["id"] == self.model]
        return {one["id"]: Listed(one.get("loaded_context_length") or 0) for one in loaded or listed}


class Vllm(Dialect):
    title, continues = "vLLM", True

    def count(self, messages: Sequence[Message]) -> int:
        return len(self._tokens(Prompt("", messages)))

    def complete(self, prompt: Prompt, sampling: Sampling, stop: Stop, **more: Any) -> Generator[Token, None, None]:
        more |= self._how(prompt) | {"logprobs": True, "top_logprobs": TOP, "top_k": _TOP_K, "min_p": _MIN_P}
        more |= {"structured_outputs": {"grammar": sampling.grammar}} if sampling.grammar else {}
        return super().complete(prompt, sampling, stop, **more)

    def exact(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        start, wholes = _split(self._tokens, prompt, answers)
        body = {"model": self.model, "prompt": wholes, "max_tokens": 1, "prompt_logprobs": 0}
        choices = sorted(self.wire.post("/v1/completions", body)["choices"], key=lambda one: one["index"])
        return [
            sum(choice["prompt_logprobs"][place][str(whole[place])]["logprob"] for place in range(start, len(whole)))
            for choice, whole in zip(choices, wholes, strict=True)
        ]

    def _tokens(self, prompt: Prompt) -> list[int]:
        body = {"model": self.model, "messages": _turns(prompt)} | self._how(prompt)
        return list(self.wire.post("/tokenize", body)["tokens"])

    def _how(self, prompt: Prompt) -> Json:
        return _NO_THINKING | {
            "continue_final_message": bool(prompt.opening),
            "add_generation_prompt": not prompt.opening,
        }


class LlamaServer(Dialect):
    title, continues = "llama-server", True

    def models(self) -> dict[str, Listed]:
        window = self.wire.get("/props")["default_generation_settings"].get("n_ctx") or 0
        listed = self.wire.get("/v1/models")["data"]
        return {one["id"]: Listed(window, version=str((one.get("meta") or {}).get("size", ""))) for one in listed}

    def count(self, messages: Sequence[Message]) -> int:
        return len(self._tokenize(self._render(messages)))

    def complete(self, prompt: Prompt, sampling: Sampling, stop: Stop, **more: Any) -> Generator[Token, None, None]:
        body = self._body(self._tokenize(self._render(prompt.messages) + prompt.opening), sampling.max_tokens)
        body |= {"temperature": sampling.temperature, "top_k": _TOP_K, "min_p": _MIN_P, "top_p": 1.0}
        body |= {"grammar": sampling.grammar, "seed": -1 if sampling.seed is None else sampling.seed}
        for chunk in self.wire.stream("/completion", body | {"n_probs": 1 if sampling.grammar else 0}, stop):
            ending = ("length" if chunk.get("stop_type") == "limit" else "stop") if chunk.get("stop") else None
            yield _token(chunk.get("content", ""), None if ending else chunk.get("completion_probabilities"), ending)

    def exact(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        """An answer is forced by its tokens' ids. As a quoted string, the server would split it otherwise."""
        rendered, scores = self._render(prompt.messages), []
        start, wholes = _split(lambda one: self._tokenize(rendered + one.opening), prompt, answers)
        for whole in wholes:
            forced = {"grammar": "root ::= " + " ".join(f"<[{token}]>" for token in whole[start:])}
            body = self._body(whole[:start], len(whole) - start) | forced | {"n_probs": 1, "temperature": 0}
            chances = self.wire.post("/completion", body)["completion_probabilities"] if whole[start:] else []
            if [one["id"] for one in chances] != whole[start:]:
                raise RefusedError(f"{self.wire.root}: did not score the answer that it was given.")
            scores.append(sum(one["logprob"] for one in chances))
        return scores

    def _body(self, tokens: list[int], most: int) -> Json:
        return {"model": self.model, "prompt": tokens, "n_predict": most, "cache_prompt": True}

    def _render(self, messages: Sequence[Message]) -> str:
        body = {"model": self.model, "messages": _turns(Prompt("", messages))} | _NO_THINKING
        return close_open_block(self.wire.post("/apply-template", body)["prompt"])

    def _tokenize(self, text: str) -> list[int]:
        return list(self.wire.post("/tokenize", {"model": self.model, "content": text, "add_special": True})["tokens"])


class Ollama(Dialect):
    """Its chat may close an opening instead of going on with it, so it renders the prompt and is sent that raw."""

    title, continues = "Ollama", True

    def models(self) -> dict[str, Listed]:
        listed = self.wire.get("/api/tags")["models"]
        return {
            one["name"].removesuffix(":latest"): Listed(0, one.get("remote_host", ""), one.get("digest", ""))
            for one in listed
        }

    def complete(self, prompt: Prompt, sampling: Sampling, stop: Stop, **more: Any) -> Generator[Token, None, None]:
        options: Json = {"temperature": sampling.temperature, "top_k": _TOP_K, "min_p": _MIN_P, "top_p": 1.0}
        options |= {"num_ctx": self.window, "num_predict": sampling.max_tokens, "repeat_penalty": 1.0}
        options |= {} if sampling.seed is None else {"seed": sampling.seed % (1 << 31)}
        body = {"model": self.model, "options": options, "truncate": False, "shift": False}  # or it cuts silently
        chat = body | {"messages": _turns(Prompt("", prompt.messages)), "think": False}
        if self.continues:
            rendered = self.wire.post("/api/chat", chat | {"stream": False, "_debug_render_only": True})
            text = close_open_block(rendered["_debug_info"]["rendered_template"]) + prompt.opening
            path, body = "/api/generate", body | {"prompt": text, "raw": True}
        else:
            path, body = "/api/chat", chat
        for chunk in self.wire.stream(path, body | {"logprobs": True, "top_logprobs": TOP}, stop):
            text = chunk.get("response") or chunk.get("message", {}).get("content", "")
            yield _token(text, chunk.get("logprobs"), chunk.get("done_reason"))


def dialect_of(wire: Wire) -> Dialect:
    if wire.offers("/props", "default_generation_settings"):
        return LlamaServer(wire)
    if wire.offers("/api/version", "version"):
        return Ollama(wire)
    if wire.offers("/api/v0/models", "data"):
        return LmStudio(wire)
    with suppress(RefusedError, KeyError, TypeError):
        listed = wire.get("/v1/models")["data"]
        return Vllm(wire) if any(one.get("owned_by") == "vllm" for one in listed) else Dialect(wire)
    raise ModelError(f"{wire.root}: is no model server that it knows. It has no list at /v1/models.")


def _turns(prompt: Prompt) -> list[Json]:
    """Many templates insist on strict turn-taking that starts and ends with the user."""
    turns: list[Json] = []
    for role, text in prompt.messages:
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n\n{text}"
        elif role != "assistant" or any(turn["role"] == "user" for turn in turns):
            turns.append({"role": role, "content": text})
    turns += [] if turns and turns[-1]["role"] == "user" else [{"role": "user", "content": ""}]
    return turns + ([{"role": "assistant", "content": prompt.opening}] if prompt.opening else [])


def _token(text: str, chances: list[Json] | None, reason: str | None) -> Token:
    ending: Ending | None = ("length" if reason == "length" else "complete") if reason else None
    if not chances:
        return Token(text, ending=ending)
    rivals = {one["token"]: one["logprob"] for one in reversed(chances[0].get("top_logprobs") or ())}
    return Token(text, sum(one["logprob"] for one in chances), rivals, ending)


def _split(
    tokens: Callable[[Prompt], list[int]], prompt: Prompt, answers: Sequence[str]
) -> tuple[int, list[list[int]]]:
    """Where the answers start, and each with its prompt. A first token can merge with the end of the prompt."""
    wholes = [tokens(Prompt("", prompt.messages, prompt.opening + answer)) for answer in answers]
    shared = takewhile(lambda column: len(set(column)) == 1, zip(tokens(prompt), *wholes, strict=False))
    return len(list(shared)), wholes
