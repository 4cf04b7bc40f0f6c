"""The model process: take requests, then run one step of the most urgent job, and again."""

from collections.abc import Generator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from companion.config import ModelSettings
from companion.errors import ModelError
from companion.model.engine.jobs import Engine, Usage
from companion.model.process import Json, Parent
from companion.model.protocol import Prompt, Sampling


@dataclass
class Job:
    number: int
    prompt: Prompt
    reads_ahead: bool
    steps: Generator[str, None, Any]
    usage: Usage

    @property
    def rank(self) -> tuple[int, int]:
        """What the user waits for, then what the next reply will need, each newest first. Then the rest in order of
        arrival, and last the fixed prompts that are only being put on disk."""
        if not self.prompt.background:
            return 0, -self.number
        if self.prompt.fixed == len(self.prompt.messages):
            return 3, self.number
        return (1, -self.number) if self.reads_ahead else (2, self.number)


class Server:
    def __init__(self, parent: Parent, engine: Engine) -> None:
        self._parent, self._engine = parent, engine
        self._jobs: list[Job] = []
        self._holds = 0

    def run(self) -> None:
        while True:
            ready = [job for job in self._jobs if not (self._holds and job.prompt.background)]
            if ready and self._parent.requests.empty():
                self._step(min(ready, key=lambda job: job.rank))
            else:
                request = self._parent.requests.get()
                try:
                    self._take(request)
                except ModelError as error:
                    self._parent.send(request["id"], error=str(error))

    def _take(self, request: Json) -> None:
        engine = self._engine
        match request["do"]:
            case "hold":
                self._holds += 1
                self._parent.send(request["id"], result=None)
            case "release":
                self._holds -= 1
            case "stop":
                self._stop([job for job in self._jobs if job.number == request["job"]])
            case "count":
                self._parent.send(request["id"], result=len(engine.template.tokens(request["messages"])))
            case "save":
                engine.save(request["messages"], Path(request["folder"]))
                self._parent.send(request["id"], result=None)
            case _:
                self._start(request)

    def _start(self, request: Json) -> None:
        prompt, usage = Prompt(**request["prompt"]), Usage()
        self._stop([job for job in self._jobs if job.reads_ahead and job.prompt.name == prompt.name])
        steps: Generator[str, None, Any]
        if request["do"] == "write":
            steps = self._engine.write(prompt, Sampling(**request["sampling"]), request["seed"], usage)
        elif request["do"] == "score":
            steps = self._engine.score(prompt, request["answers"], usage)
        else:
            steps = self._engine.read_ahead(prompt, usage)
        self._jobs.append(Job(request["id"], prompt, request["do"] == "read_ahead", steps, usage))

    def _step(self, job: Job) -> None:
        try:
            if text := next(job.steps):
                self._parent.send(job.number, text=text)
        except StopIteration as end:
            self._finish(job, *end.value)
        except ModelError as error:
            self._jobs.remove(job)
            self._parent.send(job.number, error=str(error))

    def _stop(self, jobs: list[Job]) -> None:
        for job in jobs:
            job.steps.close()
            self._finish(job, "stopped", None)

    def _finish(self, job: Job, outcome: str, value: Any) -> None:
        self._jobs.remove(job)
        self._parent.send(job.number, result={"outcome": outcome, "value": value, "usage": asdict(job.usage)})


def main() -> None:
    parent = Parent()
    request = parent.requests.get()
    try:
        engine = Engine(Path(request["path"]), ModelSettings(**request["settings"]))
    except ModelError as error:
        parent.send(request["id"], error=str(error))
        return
    if request["saved"]:
        engine.saved.restore(Path(request["saved"]))
    parent.send(request["id"], result=engine.context.window)
    Server(parent, engine).run()


if __name__ == "__main__":
    main()
