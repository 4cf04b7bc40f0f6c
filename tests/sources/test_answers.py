"""Answers from sources in chat. The model is scripted, so these prove what it is shown and what is cited."""

import pytest
from things_to_read import zim

BIRDS = {
    "Puffin": "<p>The puffin is a seabird.<h2>Breeding</h2><p>A puffin lays one speckled egg in a burrow.",
    "Heron": "<p>The heron lays four blue eggs in a tree.",
}
QUESTION = "How many eggs does a Puffin lay, honestly?"


@pytest.fixture
def birds(companion, shelf, model):
    model.reads(QUESTION, seeks="Fact")
    return companion.add_source(zim(shelf / "birds.zim", BIRDS))


def knowing(prompt):
    return "It lays one, which is speckled." if "speckled" in prompt.messages[-1].text else "Not there."


@pytest.mark.parametrize("full_text", [True, False])
def test_an_answer_cites_its_passage_which_is_no_belief(companion, shelf, model, full_text):
    companion.add_source(path := zim(shelf / "birds.zim", BIRDS, full_text=full_text))
    model.script["consult"] = knowing
    reply = companion.say(model.reads(QUESTION, seeks="Fact"))
    assert reply.text == "It lays one, which is speckled.\n\nSource: Puffin, Breeding (Birds)"
    assert [(one.source, one.origin) for one in reply.recalled] == [("web", f"{path}#Puffin")]
    assert companion.beliefs() == []
    companion.say("Lovely.")
    assert not any("Source:" in message.text for message in model.chats[-1].messages)


def test_off_the_record_it_cites_and_stores_nothing(companion, birds, model):
    model.script["consult"], companion.off_the_record = knowing, True
    assert "Source: Puffin" in companion.say(QUESTION).text
    assert companion.memories() == []


def test_it_admits_what_the_sources_were_asked_for_and_lack(companion, birds, model):
    reply = companion.say(model.reads("What do my files say about puffin prices?", seeks="Sources"))
    assert (reply.text, reply.recalled) == ("I found nothing on that in your sources.", ())


def test_its_own_knowledge_is_marked_and_talk_is_left_alone(companion, birds, model):
    assert companion.say(model.reads("Who built Ghent?", seeks="Fact")).text.startswith(
        "I see.\n\nYour sources have nothing"
    )
    assert companion.say("I saw a puffin lay an egg.").text == "I see."


def test_an_archive_that_has_gone_is_reported(companion, birds, shelf):
    (shelf / "birds.zim").unlink()
    assert "birds.zim: No such file" in companion.say(QUESTION).notices[0]


def test_the_window_suggests_a_first_source_and_adds_one(launch, companion, shelf):
    companion.close()
    (shelf / "a.txt").write_text("Text.")
    (shelf / "b.pdf").write_text("Text.")
    app = launch()
    app.click("Sources")
    app.see("Wikipedia makes a good first source")
    app.enter("Source to add", str(shelf))
    app.see("1 document")
    app.see("b.pdf: is damaged")
    app.click("Remove")
    app.see("Nothing to read yet")


def test_with_no_search_site_look_it_up_reads_the_sources(companion, birds, model):
    (action,) = companion.say(model.calls("look up speckled eggs", 'look_up(about="speckled eggs")')).actions
    assert action.receipt == "I noted this from Puffin, Breeding:\n\n> “A puffin lays one speckled egg in a burrow.”"
    assert not companion.say(model.calls("look up tides", 'look_up(about="tides")')).actions[0].ok
