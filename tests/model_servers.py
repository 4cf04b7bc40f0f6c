"""Mocks of model servers, after their manuals. A token is a character, or for what is written, a word."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from companion.model.servers.gbnf import start_of

WANTED, UNWANTED = -0.01, -2.0


def rendered(messages, continued=False):
    text = "".join(f"<{one['role']}>{one['content']}" for one in messages)
    return text if continued else f"{text}<assistant>"


class ModelServer(ThreadingHTTPServer):
    """`kind` is llama-server, ollama, vllm or lm-studio. The model wants to say `answer`, and else its `rivals`."""

    def __init__(self, kind):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind, self.url, self.prompts = kind, f"http://127.0.0.1:{self.server_port}", []
        self.models, self.extra, self.answer, self.rivals, self.breaks_off = ["small"], {}, "Hello there.", [], False
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def handle_error(self, *_):
        pass

    def wanted(self, prompt, grammar=""):
        self.prompts.append(prompt)
        begun = prompt.rpartition("<assistant>")[2]
        rests = [one[len(begun) :] for one in (self.answer, *self.rivals) if one.startswith(begun)] or [""]
        if grammar:
            rests = [one for one in rests if start_of(grammar).after(one).may_end] or [start_of(grammar).forced()]
        return [re.findall(r" ?\w+|.", rest, re.DOTALL) for rest in rests]

    def written(self, prompt, most, grammar=""):
        """Each token with its log-probabilities, and why it ended."""
        tokens, *others = self.wanted(prompt, grammar)
        for number, token in enumerate(tokens[:most]):
            top = [
                {"token": one[number], "logprob": UNWANTED}
                for one in others
                if one[number:] and one[:number] == tokens[:number]
            ]
            top = [{"token": token, "logprob": WANTED}, *top, {"token": "~", "logprob": -12}]
            yield token, [{"token": token, "logprob": WANTED, "top_logprobs": top}], None
        if not self.breaks_off:
            yield "", None, "length" if tokens[most:] else "stop"

    def logprob(self, ids):
        return WANTED if self.answer.startswith("".join(map(chr, ids)).rpartition("<assistant>")[2]) else UNWANTED

    def get(self, path):
        listed = [{"id": name, "name": f"{name}:latest", "owned_by": self.kind, **self.extra} for name in self.models]
        own = {
            "llama-server": {"/props": {"default_generation_settings": {"n_ctx": 2048}}},
            "ollama": {"/api/version": {"version": "1"}, "/api/tags": {"models": listed}},
            "lm-studio": {"/api/v0/models": {"data": [*listed, {"id": "vectors", "type": "embeddings"}]}},
        }
        return ({"/v1/models": {"data": listed}} | own.get(self.kind, {})).get(path)

    def post(self, path, body):
        continued = body.get("continue_final_message")
        prompt = body.get("content") or (
            rendered(body["messages"], continued) if "messages" in body else body["prompt"]
        )
        match self.kind, path:
            case "llama-server", "/apply-template":
                return {"prompt": prompt}
            case "llama-server" | "vllm", "/tokenize":
                return {"tokens": list(map(ord, prompt))}
            case "llama-server", "/completion" if forced := list(map(int, re.findall(r"<\[(\d+)\]>", body["grammar"]))):
                chances = [
                    {"id": one, "logprob": self.logprob(prompt + forced[: n + 1])} for n, one in enumerate(forced)
                ]
                return {"completion_probabilities": chances}
            case "llama-server", "/completion":
                return [
                    {
                        "content": text,
                        "completion_probabilities": chances,
                        "stop": bool(why),
                        "stop_type": "limit" if why == "length" else "eos",
                    }
                    for text, chances, why in self.written(
                        "".join(map(chr, prompt)), body["n_predict"], body["grammar"]
                    )
                ]
            case "ollama", "/api/chat":
                return {"_debug_info": {"rendered_template": prompt}}
            case "ollama", "/api/generate":
                assert body["raw"] and body["truncate"] is False
                written = self.written(prompt, body["options"]["num_predict"])
                return [{"response": text, "logprobs": chances, "done_reason": why} for text, chances, why in written]
            case "vllm", "/v1/completions":
                scored = (
                    [{str(one): {"logprob": self.logprob(ids[: n + 1])}} for n, one in enumerate(ids)] for ids in prompt
                )
                return {"choices": [{"index": n, "prompt_logprobs": one} for n, one in enumerate(scored)]}
            case "vllm" | "lm-studio", "/v1/chat/completions":
                grammar = body.get("structured_outputs", {}).get("grammar", "")
                if form := body.get("response_format"):
                    last = form["json_schema"]["schema"]["properties"]["answer"]["enum"][-1]
                    grammar = f"root ::= {json.dumps(json.dumps({'answer': last}))}"
                return [
                    {
                        "choices": [
                            {
                                "delta": {"content": text},
                                "finish_reason": why,
                                "logprobs": {"content": chances} if body.get("logprobs") else None,
                            }
                        ]
                    }
                    for text, chances, why in self.written(prompt, body["max_tokens"], grammar)
                ]
        return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        """As llama-server does after a stream, it seems to keep the connection, and hangs up on its next request."""
        self.handle_one_request()
        self.rfile.readline()

    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(self.server.get(self.path))

    def do_POST(self):
        self._send(self.server.post(self.path, json.loads(self.rfile.read(int(self.headers["content-length"])))))

    def _send(self, answer):
        lead = "" if self.server.kind == "ollama" else "data: "
        lines = [f"{lead}{json.dumps(one)}\n\n" for one in answer] if isinstance(answer, list) else [json.dumps(answer)]
        body = "".join(lines).encode()
        self.send_response(404 if answer is None else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
