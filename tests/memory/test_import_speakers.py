import pytest
from exports import ACCOUNT, ANDROID, NAMED, SAID, chat, post, stored

from companion import InputError
from companion.memory.importers.run import check_importable


@pytest.mark.parametrize("me", [None, ""])
def test_nobody_is_taken_for_the_user_unless_they_say_so(companion, bring, me):
    report = bring("chat.txt", ANDROID.replace("Zoë", "user"), me=me)
    assert [(voice, speaker) for voice, speaker, _ in stored(companion)][:2] == [("other", "Alice"), ("other", "user")]
    assert (report.own, report.own_keys, report.me) == (0, [], "")
    assert "Nobody was taken for you. The speakers are Alice, user." in report.lines()


@pytest.mark.parametrize("me", ["ZOË", "Zoe\u0308", " \u200ezoë\u202c"])
def test_a_name_matches_however_it_is_typed(companion, bring, me):
    assert (bring("chat.txt", ANDROID, me=me).me, stored(companion)) == ("Zoë", SAID)


def test_only_the_users_own_words_are_read_and_only_with_their_consent(companion, model, tmp_path):
    (path := tmp_path / "chat.txt").write_text(ANDROID, encoding="utf-8")
    model.tells("I am pregnant!", "health")
    for me, read, believed in (("Alice", False, []), ("Alice", True, ["I am pregnant!"]), ("Zoë", True, [])):
        companion.import_from(path, me=me, read=read)
        assert bool(companion.backlog().messages) == read
        companion.tick()
        assert [one.statement for one in companion.beliefs()] == believed


def test_an_unknown_name_is_refused_before_anything_is_stored(companion, bring, tmp_path):
    with pytest.raises(InputError, match=r"'Sam' does not name one speaker\. The speakers are Alice, Zoë\."):
        bring("a.zip", {"A note.md": "Gym.", "chat.txt": ANDROID}, me="Sam")
    with pytest.raises(InputError, match="The speakers are Alice, Zoë"):
        check_importable(tmp_path / "a.zip", "Sam")
    with pytest.raises(InputError, match="has no WhatsApp or Telegram speakers"):
        bring("note.md", "Gym.", me="Sam")
    assert stored(companion) == []


def test_importing_again_as_someone_else_corrects_the_speakers(companion, bring):
    first = bring("chat.txt", ANDROID, me="Alice")
    before = stored(companion)
    assert companion.recall("pregnant", k=1)[0].speaker == "user"
    preview = bring("chat.txt", ANDROID, me="Zoë", dry_run=True)
    assert stored(companion) == before
    report = bring("chat.txt", ANDROID, me="Zoë")
    assert (report, stored(companion)) == (preview, SAID)
    assert (report.new, report.known, report.reassigned, report.own) == (0, 4, 4, 1)
    assert report.disowned_keys == first.own_keys
    memory = companion._app.memory
    assert [one.text for one in memory.episodes.where("import_key = ?", *report.own_keys)] == [SAID[1][2]]
    assert memory.recall.backlog() == 4
    unasked = bring("chat.txt", ANDROID)
    assert (unasked.reassigned, unasked.me, unasked.own_keys, stored(companion)) == (0, "Zoë", report.own_keys, SAID)
    assert (bring("chat.txt", ANDROID, me="").reassigned, stored(companion)[1][:2]) == (1, ("other", "Zoë"))


def test_what_was_corrected_is_not_listed_as_the_users_words_again(companion, bring):
    bring("chat.txt", ANDROID, me="Alice")
    companion.correct(companion.recall("pregnant", k=1)[0].id, "I was joking.")
    assert bring("chat.txt", ANDROID, me="Alice").own == 2


def test_what_was_forgotten_stays_as_it_is(companion, bring):
    bring("chat.txt", ANDROID)
    companion.forget("Alice")
    episodes = companion._app.memory.episodes
    forgotten = episodes.where("status = 'forgotten'")
    report = bring("chat.txt", ANDROID, me="Alice")
    assert (len(forgotten), report.new, report.own) == (3, 0, 0)
    assert episodes.where("status = 'forgotten'") == forgotten


def test_a_name_answers_only_for_the_chats_that_name_no_owner(companion, bring):
    report = bring("a.zip", {"telegram/result.json": ACCOUNT, NAMED: ANDROID}, me="Zoë")
    assert (report.speakers, report.own) == (["Alice", "Zoë"], 2)
    assert [text for voice, _, text in stored(companion) if voice == "user"] == [SAID[1][2], "Buy boots."]


def test_namesakes_are_told_apart_by_their_accounts(companion, bring):
    group = chat("private_group", 70, post(1, "Sam", "user1", "One."), post(2, "Sam", 2, "Two."))
    with pytest.raises(InputError, match=r"The speakers are Sam \(1\), Sam \(2\)"):
        bring("result.json", group, me="Sam")
    bring("result.json", group, me="Sam (2)")
    assert stored(companion) == [("other", "Sam", "One."), ("user", "user", "Two.")]
