import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from companion import StoreError
from companion.memory.mention import Mention
from companion.store.database import Store


def test_a_word_goes_from_every_byte_of_the_home(companion, model, reopen, clock, home, holding, tmp_path):
    model.script["chat"] = "Quixlor sounds fun."
    companion.rate(companion.say("I love quixlor. My cat is called Miso.").id, False, "Never mention Quixlor")
    companion.remember("My favourite quixlor is blue.")
    companion.remember("I like tea.", speaker="Quixlor")
    (tmp_path / "quixlor.md").write_text("Harmless words.")
    companion.import_from(tmp_path / "quixlor.md")
    clock.advance(timedelta(days=1))
    companion.tick()
    page = home / "journal/2027-01-04.md"
    page.write_text(page.read_text().replace("I love", "I adore") + "\nMy own line. More on QUIXLORS.\n")
    companion = reopen()
    assert holding("quixlor")

    receipt = companion.forget("quixlor")
    assert not list(home.rglob("*.state"))
    companion.close()
    assert not holding("quixlor")
    assert (receipt.journal_pages, receipt.unreachable) == ((str(page),), ())
    assert "My own line. [forgotten]" in page.read_text()
    assert reopen().recall("cat", k=1)[0].text == "[forgotten] My cat is called Miso."


def test_a_reply_that_only_paraphrased_goes_too_and_leaves_a_tombstone(companion, model):
    companion.remember("I took up rowing.")
    model.script["chat"] = "You go out in boats."
    reply = companion.say("What did I take up, or have took?")
    assert [erasure.extent for erasure in companion.preview_forget("rowing").erasures] == ["whole", "derived"]
    assert companion.memory(reply.id).text
    assert reply.id in companion.forget("rowing").erased
    assert (companion.memory(reply.id).text, companion.memory(reply.id).status) == ("", "forgotten")
    companion.say("Hello")
    assert "boats" not in repr(model.chats[-1])


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Ann", "I saw ann's dog", True),
        ("Ann", "Annual planning with Anna", False),
        ("Jo", "My job is a joke", False),
        ("Will", "I met Will today", True),
        ("Will", "Will is my friend", True),
        ("Will", "I will go. Will you come?", False),
        ("May", "We may go in May, on 3 May", False),
        ("May", "Aunt May called", True),
        ("C++", "I write C++.", True),
        ("Dana Reed", "dana\nreed", True),
        ("北京", "我住在北京很久了", True),
        ("O'Neil", "Ask O’Neil", True),
        ("Jose", "JOSÉ came", True),
        ("José", "jose came", True),
        ("dog", "I walk the dogs", True),
        ("dog", "A dogma, and a hotdog", False),
        ("puppies", "Our puppy", True),
        ("rowing", "I rowed", True),
        ("hiking", "A long hike", True),
        ("Tim", "Good times", False),
        ("Rowling", "I rowl", False),
        ("Dana Whitfield", "dana.whitfield@example.com", True),
        ("राम", "राम आया", True),
        ("राम", "रामायण", False),
        ("мой", "мои", False),
    ],
)
def test_a_name_takes_no_unrelated_words(name, text, found):
    assert Mention(name).found_in(text) == found


@pytest.mark.parametrize("which", [0, 1, 2])
def test_forgetting_a_corrected_memory_takes_every_wording(companion, holding, which):
    wordings = [companion.remember("My code is quixlor.")]
    for text in ("My code is zanzibar.", "My code is marzipan."):
        wordings.append(companion.correct(wordings[-1], text))
    assert companion.forget(wordings[which]).erased == tuple(wordings)
    companion.close()
    assert not holding("My code")


def test_chosen_memories_can_be_spared(companion):
    gone, spared = companion.remember("Ann lied."), companion.remember("Ann Arbor is a city.")
    companion.remember("Planning.")
    assert companion.preview_forget("Ann").lookalikes == 1
    assert companion.forget("Ann", keep=[spared]).erased == (gone,)
    assert companion.recall("Arbor", k=1)[0].id == spared


def test_the_receipt_names_copies_out_of_reach_and_an_import_cannot_bring_it_back(companion, home, tmp_path):
    (note := tmp_path / "diary.md").write_text("A sprite in the garden.")
    (home / "journal/mine.md").write_text("sprite")
    companion.import_from(note)
    unreachable = " ".join(companion.forget("sprite").unreachable)
    assert all(copy in unreachable for copy in (str(note), "original self", "mine.md"))
    assert companion.import_from(note).new == 0


def test_forgetting_that_was_cut_short_is_finished_at_the_next_start(companion, reopen, monkeypatch, holding):
    companion.say("I love quixlor.")
    companion = reopen()
    with monkeypatch.context() as patch:
        patch.setattr(companion._app.forgetting, "finish", lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            companion.forget("quixlor")
    reopen().close()
    assert not holding("quixlor")


def test_a_reader_that_blocks_the_scrub_is_named(companion, home):
    companion.remember("I love quixlor.")
    companion._app.store.rows("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(home / "companion.db")) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM episodes").fetchone()
        assert "another program is reading" in companion.forget("quixlor").unreachable[0]


def test_a_second_opener_cannot_forget(companion, home):
    with closing(Store(home)) as second, pytest.raises(StoreError, match="open in another"):
        second.execute("DELETE FROM episodes")
