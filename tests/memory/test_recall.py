from datetime import datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion import InputError
from companion.documents import clean
from companion.memory.text import PASSAGE_CHARACTERS, passage_spans, words

TEXTS = [
    "My sister's cat is ill.",
    "Send an e-mail to Jo.",
    "We live near the sea.",
    "So proud 🎉",
    "我住在北京很久了",
    "Un café à Genève",
    "मुझे चाय पसंद है",
]


@pytest.fixture
def keywords_only(companion, encoder, monkeypatch):
    embed = encoder.embed
    monkeypatch.setattr(encoder, "embed", lambda texts, query=False: embed(["same"] * len(texts)))
    return companion


@pytest.mark.parametrize(
    ("query", "found"),
    [("sister's", 0), ("SISTERS", 0), ("e-mail", 1), ("NEAR(", 2), ("🎉", 3), ("北京", 4), ("geneve", 5), ("चाय", 6)],
)
def test_awkward_queries_find_what_is_there(keywords_only, query, found):
    for text in [*TEXTS, "I went to my favourite shop with my friend Sam."]:
        keywords_only.remember(text)
    assert keywords_only.recall(query, k=1)[0].text == TEXTS[found]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from('"*():^-+ ')) | st.sampled_from(['"', "a AND", "x OR NOT", "31 Feb"]))
def test_any_text_can_be_stored_and_searched_for(keywords_only, text):
    keywords_only.recall(text)
    if words(clean(text)):
        number = keywords_only.remember(text)
        assert number in [memory.id for memory in keywords_only.recall(text, k=100)]


@given(st.text(st.sampled_from("ab .!\n北。"), max_size=300), st.integers(1, 20))
def test_passages_cover_the_text_within_their_limit(text, times):
    text *= times
    passages = [text[start:end] for start, end in passage_spans(text)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage) <= PASSAGE_CHARACTERS for passage in passages)


def test_a_long_text_is_found_by_its_passage(companion):
    number = companion.remember("Nothing much happened. " * 300 + "The combination is tangerine. " + "Dull. " * 300)
    (found,) = companion.recall("combination")
    assert (found.id, "tangerine" in found.text, len(found.text) <= PASSAGE_CHARACTERS) == (number, True, True)


@pytest.mark.parametrize(("when", "dish"), [("last Tuesday", "soup"), ("in May", "salad"), ("yesterday", "curry")])
def test_a_date_picks_among_equals(companion, when, dish):
    for day, cooked in (
        ("2026-12-29", "soup"),
        ("2026-05-12", "salad"),
        ("2027-01-03", "curry"),
        ("2026-08-01", "pie"),
    ):
        companion.remember(f"I cooked {cooked}.", at=datetime.fromisoformat(f"{day}T19:00"))
    assert companion.recall(f"What did I cook {when}?", k=1)[0].text == f"I cooked {dish}."


def test_a_named_speaker_and_the_question_before_are_context(companion, clock):
    for days, asker, teller, answer in (
        (9, "Ann", "Bo", "Tennis."),
        (5, "Bo", "Ann", "Rowing."),
        (1, "Ann", "Bo", "Golf."),
    ):
        at = clock.now() - timedelta(days)
        companion.remember("Which sport do you like?", speaker=asker, at=at)
        companion.remember(answer, speaker=teller, at=at)
    found = companion.recall("what sport does Ann like?", k=1)[0]
    assert (found.text, found.speaker, found.source, found.at) == ("Rowing.", "Ann", "user", clock.now() - timedelta(5))


def test_a_pin_breaks_a_tie(companion, clock):
    older = companion.remember("The code is red.", at=clock.now() - timedelta(90))
    newer = companion.remember("The code is blue.")
    assert companion.recall("code", k=1)[0].id == newer
    companion.pin(older)
    assert companion.recall("code", k=1)[0].id == older


def test_the_equal_weight_score_lets_importance_and_recency_outvote_relevance(companion, clock):
    relevant = companion.remember("Bought stamps.", at=clock.now() - timedelta(60))
    weighty = companion.remember("My father died in Leeds.")
    assert companion.recall("stamps", k=1)[0].id == relevant
    assert companion.recall("stamps", k=1, scoring="generative-agents")[0].id == weighty
    with pytest.raises(InputError, match="Unknown scoring"):
        companion.recall("stamps", scoring="best")


def test_a_day_summary_quotes_the_day_and_leads_to_its_episodes(companion, clock):
    said = ["I adopted a greyhound puppy.", "My sister came over for lunch."]
    numbers = [companion.remember(text, at=clock.now() + timedelta(hours=3 * n)) for n, text in enumerate(said)]
    clock.advance(timedelta(days=1))
    companion.remember("My brother came over for dinner with Sam.")
    assert companion.recall("greyhound puppy", k=2)[1].id != numbers[1]
    companion.tick()
    (summary,) = companion.memories("summaries")
    assert summary.text.split("\n") == said
    assert [memory.id for memory in companion.recall("greyhound puppy", k=2)] == numbers


def test_a_new_embedder_re_embeds_on_a_tick(companion, encoder, reopen):
    companion.remember("I took up rowing.")
    companion.tick()
    reopen().tick()
    assert len(encoder.embedded) == 1
    encoder.name = "another"
    reopen().tick()
    assert len(encoder.embedded) == 2


def test_a_correction_replaces_the_memory_everywhere_it_is_used(companion, model):
    companion.say(model.tells("My sister moved to Porto.", "person"))
    companion.tick()
    wrong = companion.history()[0].id
    right = companion.correct(wrong, model.tells("My sister moved to Braga.", "person"))
    assert [memory.text for memory in companion.recall("sister") if memory.voice == "user"] == [
        "My sister moved to Braga."
    ]
    assert [belief.quote for belief in companion.beliefs()] == ["My sister moved to Braga."]
    assert [(memory.id, memory.status) for memory in companion.sources(right)] == [(wrong, "replaced")]
    companion.say("Where does my sister live?")
    assert "Braga" in model.last_turn
    assert "Porto" not in repr(model.chats[-1])


def test_an_index_read_in_parts_is_whole(companion, reopen, encoder, monkeypatch):
    numbers = [companion.remember(f"{thing} is in the shed.") for thing in ("Rake", "Hose", "Bike", "Sled", "Oven")]
    companion.tick()
    monkeypatch.setattr("companion.memory.index._READ_AT_ONCE", 2)
    again = reopen()
    assert [again.recall(thing, k=1)[0].id for thing in ("rake", "hose", "bike", "sled", "oven")] == numbers
    assert len(encoder.embedded) == 5
