"""A backend that is passed in, its profile, and calibration where it has none."""

from dataclasses import replace

import pytest
from fakes import ScriptedModel, backend

from companion.agent.calibration import calibrate
from companion.events import Progress, unwatched
from companion.model.profiles import Profile
from companion.model.prompting import prompt_file


@pytest.fixture
def own(encoder):
    """Nothing is patched."""
    return backend(ScriptedModel(), encoder)


def knowing(model):
    """Right about every case of the calibration."""
    cases = prompt_file("calibration")

    def by_case(kind, asked, answer):
        def answering(prompt):
            turn = prompt.messages[-1].text
            found = [one for one in cases[kind] if all(part in turn for part in asked(one))]
            return answer(max(found, key=lambda one: len("".join(asked(one)))))

        return answering

    model.script |= {
        "answer": by_case("answers", lambda one: [one["question"], one["reply"]], lambda one: one["answer"]),
        "time": by_case("times", lambda one: [one["words"]], lambda one: one["any_of"][0]),
        "infer": by_case("memories", lambda one: one["lines"], lambda one: "Yes." if one["told"] else "Not told."),
        "translate": by_case("translations", lambda one: [one["text"]], lambda one: one["holds"]),
    }
    return model


def test_a_backend_can_be_passed_in_and_is_closed_with_the_companion(own, reopen):
    companion = reopen(model=own)
    companion.say(own.language.reminder("at 5pm", "leave"))
    assert (companion.say("Hello").text, len(companion.reminders())) == ("I see.", 1)
    companion.close()
    assert not own.language.loaded


def test_a_model_with_no_profile_is_calibrated_once_and_gets_no_workaround(own, reopen):
    own.keep_profile(None)
    companion, events = reopen(model=own), []
    companion.subscribe(events.append)
    companion.say("Hello")
    assert own.profile().workarounds == () and any(isinstance(event, Progress) for event in events)
    own.language.prompts.clear()
    reopen(model=own).say("Hello again")
    assert [prompt.name for prompt in own.language.prompts] == ["chat"]


def test_calibration_trusts_a_model_as_far_as_it_is_right():
    good, poor = calibrate(knowing(ScriptedModel()), unwatched), calibrate(ScriptedModel(), unwatched)
    assert good.trust > poor.trust >= 0
    assert good.time_sure_at < 1 < poor.time_sure_at
    assert (good.translates, poor.translates) == (True, False)
    assert 0 < good.untold_at < 1


@pytest.mark.parametrize("workarounds", [(), ("begin_admission",)])
def test_an_admission_is_begun_only_for_a_model_that_needs_it(own, reopen, workarounds):
    own.keep_profile(replace(own.profile(), workarounds=workarounds))
    reply = reopen(model=own).say(own.language.reads("What is my brother's name?", wants="Life"))
    assert reply.text.startswith(prompt_file("turn")["admission"]) == bool(workarounds)


def test_a_profile_caps_the_calls_for_one_message(own, reopen):
    own.keep_profile(Profile(most_calls=1))
    message = own.language.calls("What is 1+1, and 2+2?", 'calculate(sum="1+1")', 'calculate(sum="2+2")')
    assert len(reopen(model=own).say(message).actions) == 1
