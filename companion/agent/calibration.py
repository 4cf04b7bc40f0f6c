"""Finding a profile for a model that has none, from cases whose answers are known. It takes a few minutes, once."""

import math
from statistics import mean, median

from companion.agent.answering import second_look_prompt
from companion.agent.translation import translation_prompt
from companion.events import OnProgress, Progress
from companion.model.judging import asked_now, likeliest
from companion.model.profiles import Profile
from companion.model.prompting import chances, prompt_file
from companion.model.protocol import LanguageModel, Sampling, Written

_MOST_TRUST = 0.7
_NOTES_FROM, _SEARCHES_FROM = 0.3, 0.5
_LEAST_CERTAINTY = 0.5
_ONE_LINE = r"root ::= [^\n]+"


def reword_time(model: LanguageModel, words: str) -> Written:
    """Into the words of the date grammar."""
    return model.write(asked_now("time", words=words), Sampling(48, grammar=_ONE_LINE))


def calibrate(model: LanguageModel, on_progress: OnProgress) -> Profile:
    cases = prompt_file("calibration")

    def step(done: int) -> None:
        on_progress(Progress("Calibrating this model (once)", done, 4))

    step(0)
    answers = list(prompt_file("answer")["requests"])
    right = mean(
        likeliest(chances(model, asked_now("answer", **case), answers)) == case["answer"] for case in cases["answers"]
    )
    luck = 1 / len(answers)
    step(1)
    times = [(reword_time(model, case["words"]), case["any_of"]) for case in cases["times"]]
    wrong = [written.certainty for written, fitting in times if written.text.strip().lower() not in fitting]
    step(2)
    untold: dict[bool, list[float]] = {True: [], False: []}
    for case in cases["memories"]:
        untold[case["told"]].append(
            math.exp(model.score(second_look_prompt(case["lines"], case["question"]), ["Not"])[0])
        )
    step(3)
    translates = all(
        case["holds"] in model.write(translation_prompt(case["text"], case["message"]), Sampling(30)).text.lower()
        for case in cases["translations"]
    )
    reads_times = len(wrong) <= len(times) // 4
    trust = round(_MOST_TRUST * max(right - luck, 0) / (1 - luck), 2)
    return Profile(
        trust=trust,
        searches_again=trust >= _SEARCHES_FROM,
        writes_notes=trust >= _NOTES_FROM,
        time_sure_at=round(max([_LEAST_CERTAINTY, *wrong]) + 0.01, 2) if reads_times else Profile.time_sure_at,
        untold_at=round(mean(map(median, untold.values())), 2),
        translates=translates and reads_times,
    )
