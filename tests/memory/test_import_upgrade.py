"""Importing a file again that release 0.1.0 imported. The keys here are those that its code made."""

import pytest
from exports import stored

CHAT = "13/01/24, 10:05 - Alice: I am pregnant!\n13/01/24, 10:06 - Sam: Wonderful."
VAULT = {"Identity.md": "Who am I?", "Memory.md": "Likes tea.", "Garden.md": "Sow beans."}
CHAT_KEY, VAULT_KEY = "37cd509ae54a43e8e5f097fe87e2a7a9", "1c8d997113d3918552a8e9988227a989"


@pytest.fixture
def released(companion, clock):
    def add(text, voice, speaker, key):
        fields = {"kind": "note", "source": "import", "thread": key, "import_key": key}
        return companion._app.memory.episodes.add(text, clock.now(), voice=voice, speaker=speaker, **fields)

    return add


def test_a_chat_takes_the_place_of_the_note_that_it_was_taken_for(companion, bring, released):
    released(CHAT, "user", "user", CHAT_KEY)
    preview = bring("chat.txt", CHAT, me="Sam", dry_run=True)
    assert stored(companion) == [("user", "user", CHAT)]
    assert bring("chat.txt", CHAT, me="Sam") == preview
    assert stored(companion) == [("other", "Alice", "I am pregnant!"), ("user", "user", "Wonderful.")]
    assert (preview.superseded, preview.disowned_keys) == (1, [CHAT_KEY])
    again = bring("chat.txt", CHAT)
    assert (again.new, again.superseded, again.notices) == (0, 0, [])


@pytest.mark.parametrize("whole", [True, False])
def test_reading_a_chat_anew_brings_back_nothing_that_was_forgotten(companion, bring, released, whole):
    note = released(CHAT, "user", "user", CHAT_KEY)
    companion.forget(note.id if whole else "pregnant")
    before = stored(companion)
    report = bring("chat.txt", CHAT, me="Sam")
    assert (report.new, report.known, report.own, stored(companion)) == (0, 2, 0, before)
    assert "some of it forgotten" in report.notices[0]


def test_a_vaults_note_takes_the_place_of_the_agents_memory_that_it_was_taken_for(companion, bring, released):
    released("Likes tea.", "other", "OpenClaw", VAULT_KEY)
    assert bring("vault.zip", VAULT).superseded == 1
    assert sorted(stored(companion)) == sorted(("user", "user", text) for text in VAULT.values())


def test_a_real_agents_memory_is_not_replaced_by_its_file_alone(bring, released):
    released("Likes tea.", "other", "OpenClaw", VAULT_KEY)
    assert bring("MEMORY.md", "Likes tea.").superseded == 0
