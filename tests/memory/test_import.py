import json
import os
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion import InputError
from companion.errors import CancelledError
from companion.memory.importers import files


def node(parent, role, part, **more):
    content = {"content_type": more.pop("content_type", "text"), "parts": [part]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}


def conversation(name="one", **more):
    mapping = {
        "root": {"parent": None, "message": None},
        "a": node("root", "user", "I keep bees, café-side.", create_time=1700000000.5),
        "discarded": node("a", "assistant", "A first try."),
        "think": node("a", "assistant", "Hmm.", content_type="thoughts"),
        "bio": node("think", "assistant", "User keeps bees.", recipient="bio"),
        "b": node("bio", "assistant", "How many hives?", create_time=None, metadata=None),
        "c": node("b", "user", {"content_type": "audio_transcription", "text": "Three."}, create_time=1700000060),
    }
    return {"id": name, "title": None, "current_node": "c", "mapping": mapping, **more}


SAID = [("user", "I keep bees, café-side."), ("ChatGPT", "How many hives?"), ("user", "Three.")]
TAVERN = [
    {"user_name": "unused", "character_name": "unused", "chat_metadata": {}},
    {"name": "Mira", "is_user": False, "send_date": "June 19, 2023 2:20pm", "mes": "Halt!", "swipes": ["Stop!"]},
    {"name": "Al", "is_user": True, "send_date": "2024-6-5 @14h 56m 50s 682ms", "mes": "I live in Mordor."},
    {"name": "Mira", "is_system": True, "mes": "Hidden."},
    {"name": "Mira", "send_date": 1720000000000, "mes": {"message": "Pass."}},
]


def stored(companion):
    return [(memory.speaker, memory.text) for memory in reversed(companion.memories(limit=1000))]


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return folder


def test_chatgpt_follows_the_chosen_branch_and_reports_the_rest(companion, tmp_path):
    write(tmp_path, {"conversations.json": [conversation(), conversation("secret", is_do_not_remember=True), 7]})
    preview = companion.preview_import(tmp_path / "conversations.json")
    assert not stored(companion)
    assert companion.import_from(tmp_path / "conversations.json") == preview
    assert stored(companion) == SAID
    assert sorted(preview.skipped.values()) == [1, 1, 1, 2]
    assert f"{companion.recall('bees', k=1)[0].at:%Y-%m-%d %H:%M}" == "2023-11-14 22:13"
    assert {memory.source for memory in companion.memories()} == {"import"}


def test_a_zip_a_folder_and_a_file_of_the_same_export_add_it_once(companion, tmp_path):
    parts = {
        "conversations-000.json": [conversation()],
        "conversations-001.json": {"conversations": [conversation("2")]},
    }
    folder = write(tmp_path / "export", parts | {"user.json": {"id": 1}, "chat.html": "<html>"})
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"export/{path.name}")
            archive.writestr(f"__MACOSX/export/._{path.name}", b"\0\5")
    reports = [companion.import_from(p) for p in (tmp_path / "export.zip", folder, folder / "conversations-000.json")]
    assert [(report.new, report.known, report.problems) for report in reports] == [(6, 0, []), (0, 6, []), (0, 3, [])]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_saved_another_way_is_the_same_file(companion, tmp_path, encoding):
    for name, text in {
        "a.json": json.dumps([conversation()], ensure_ascii=False, indent=1),
        "a.md": "Café\nau lait",
    }.items():
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
        companion.import_from(tmp_path / name)
        (tmp_path / name).write_text(text, encoding="utf-8")
        assert companion.import_from(tmp_path / name).new == 0
    assert stored(companion) == [*SAID, ("user", "Café\nau lait")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Моя сестра живёт в Порту и любит чай.", "cp1251"),
        ("“CAFÉ” is where we met.", "cp1252"),
        ("Größe 40, für Jörg – 5 €", "cp1252"),
        ("妹はポルトに住んでいます。お茶が好きです。", "cp932"),
        ("Müsli 🎉", "utf-32"),
        ("Müsli", "utf-16-be"),
    ],
)
def test_text_in_an_older_encoding_is_read(companion, tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    companion.import_from(tmp_path / "a.txt")
    assert stored(companion) == [("user", text)]


def test_front_matter_is_read_as_yaml_and_what_only_looks_like_it_is_kept(companion, tmp_path):
    nested = "".join(f"{' ' * n}key{n}:\n" for n in range(40))
    notes = {"a.md": f"---\ndate: 2025-04-01\n{nested}# comment\n---\nBody.", "b.md": "---\nA thought.\n---\nMore."}
    companion.import_from(write(tmp_path / "notes", notes))
    assert stored(companion) == [("user", "Body."), ("user", notes["b.md"])]
    assert str(companion.memories()[-1].at.date()) == "2025-04-01"


@pytest.mark.parametrize(
    ("marker", "left"),
    [
        ("\ue200cite\ue202turn0search3\ue202turn0news1\ue201", ""),
        ("【4†source】【4:0†notes.pdf】", ""),
        (":contentReference[oaicite:0]{index=0}", ""),
        ('\ue200image_group\ue202{"query": ["Porto"]}\ue201', ""),
        ('\ue200entity\ue202["people", "Mara Quill", 0]\ue201', "Mara Quill"),
        ('\ue200entity\ue202["people","Zo\\u00eb \\"Z\\" Quill",0]\ue201', 'Zoë "Z" Quill'),
        ('\ue200product_entity\ue202["turn0product1","Hive tool"]\ue201', "Hive tool"),
        ('\ue200entity\ue202["people"\ue201', ""),
        ("\ue200url\ue202the guide\ue202https://example.org\ue201", "the guide"),
        ("【重要】", "【重要】"),
    ],
)
def test_chatgpts_markers_are_no_part_of_what_was_said(companion, tmp_path, marker, left):
    chat = conversation()
    chat["mapping"]["b"]["message"]["content"]["parts"] = [f"See {marker}."]
    companion.import_from(write(tmp_path, {"c.json": [chat]}) / "c.json")
    assert stored(companion)[1] == ("ChatGPT", f"See {left}.")


def test_a_zip_that_expands_beyond_reason_is_refused(companion, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", "[" + "{}," * 10_000_000 + "{}]")
    with pytest.raises(InputError, match="expands by more than the limit"):
        companion.import_from(tmp_path / "a.zip")


def test_an_interrupted_import_resumes(companion, tmp_path):
    write(tmp_path, {"c.json": [conversation(str(number)) for number in range(4)]})

    def cancel_halfway(progress):
        if progress.done >= progress.total / 2 > 0:
            raise CancelledError

    with pytest.raises(CancelledError):
        companion.import_from(tmp_path / "c.json", cancel_halfway)
    report = companion.import_from(tmp_path / "c.json")
    assert (report.known, report.new, stored(companion)) == (6, 6, SAID * 4)


def test_role_play_is_fiction_and_never_a_fact_about_the_user(companion, tmp_path):
    write(tmp_path, {"chat.jsonl": "\n".join(map(json.dumps, TAVERN)) + '\n{"name": "Mi'})
    report = companion.import_from(tmp_path / "chat.jsonl")
    assert stored(companion) == [("Mira", "Halt!"), ("user", "I live in Mordor."), ("Mira", "Pass.")]
    assert [f"{m.at:%Y-%m-%d %H:%M}" for m in companion.memories()] == [
        "2024-07-03 10:46",
        "2024-06-05 14:56",
        "2023-06-19 14:20",
    ]
    assert report.skipped == {"hidden and system messages": 1, "lines that are not JSON": 1}
    assert (report.own, companion.beliefs()) == (0, [])
    assert not companion.say("Where do I live?").recalled


def test_openclaw(companion, tmp_path):
    folder = {
        "SOUL.md": "Be bold.",
        "skills/x/SKILL.md": "Run this.",
        "USER.md": "# User\n- **Name:** Ann\n- **Pronouns:** _(optional)_\n",
        "MEMORY.md": "- Allergic to nuts <!-- importance: 9 --> <!-- trigger: food -->\n",
        "memory/2026-03-02.md": "Fixed the bike.\n\n## REM Sleep\n- a dream\n\n## Later\nRode it.\n",
    }
    companion.import_from(write(tmp_path / "workspace", folder))
    memories = {memory.text: memory for memory in companion.memories()}
    assert set(memories) == {"Allergic to nuts", "**Name:** Ann", "Fixed the bike.", "Rode it."}
    assert (memories["Allergic to nuts"].importance, str(memories["Rode it."].at.date())) == (9, "2026-03-02")


def test_hermes(companion, tmp_path):
    folder = {"SOUL.md": "Be bold.", "memories/USER.md": "Likes tea.\nNo sugar.\n§\nHas a dog.\n"}
    assert companion.import_from(write(tmp_path / ".hermes", folder)).formats == ["Hermes folder"]
    assert stored(companion) == [("Hermes", "Likes tea.\nNo sugar."), ("Hermes", "Has a dog.")]


def test_ordinary_notes_are_not_mistaken_for_an_agent_or_for_each_other(companion, tmp_path):
    folder = write(tmp_path / "vault", {"Identity.md": "Who am I", "2026-01-01.md": "Gym.", "2026-01-02.md": "Gym."})
    assert (companion.import_from(folder).formats, len(stored(companion))) == (["notes"], 3)


@pytest.mark.parametrize(
    "names",
    [
        ("Identity.md", "Memory.md"),
        ("IDENTITY.md", "MEMORY.md"),
        ("Soul.md", "Memory/Palace.md"),
        ("Memories/Memory.md", "User.md"),
        ("bot/SOUL.md", "bot/MEMORY.md"),
    ],
)
def test_a_vault_with_notes_named_like_an_agents_files_is_imported_whole(companion, tmp_path, names):
    notes = {name: f"About {name}." for name in (*names, *(f"Note {number}.md" for number in range(20)))}
    report = companion.import_from(write(tmp_path / "vault", notes))
    assert (report.formats, report.new) == (["notes"], 22)


@pytest.mark.parametrize(
    ("folder", "speaker"),
    [
        ({"SOUL.md": "Be bold.", "MEMORY.md": "Likes tea."}, "OpenClaw"),
        ({"workspace/SOUL.md": "Be bold.", "workspace/MEMORY.md": "Likes tea."}, "OpenClaw"),
        ({"config.yaml": "", "memories/USER.md": "Likes tea."}, "Hermes"),
    ],
)
def test_an_agents_folder_may_hold_many_other_documents(companion, tmp_path, folder, speaker):
    companion.import_from(write(tmp_path / "agent", folder | {f"docs/{number}.md": "A page." for number in range(9)}))
    assert stored(companion) == [(speaker, "Likes tea.")]


@pytest.mark.parametrize(
    ("name", "stated", "day"),
    [
        ("2024_05_17.md", "", "2024-05-17"),
        ("20240519.md", "", "2024-05-19"),
        ("202405191230 Bees.md", "", "2024-05-19"),
        ("May 21st, 2024.md", "", "2024-05-21"),
        ("trip_3_sept_2024.md", "", "2024-09-03"),
        ("04.05.2024.md", "", "2024-05-04"),
        ("05-17-2024.md", "", "2024-05-17"),
        ("2020-01-01.md", "24 May 2024", "2024-05-24"),
        ("a.md", "2024/5/6 10:00", "2024-05-06"),
        ("2024/05/17.md", "", "2024-05-17"),
        ("04-05-2024.md", "", "2026-02-03"),
        ("Invoice 20241399.md", "soon", "2026-02-03"),
    ],
)
def test_a_note_is_dated_however_its_date_is_written_unless_that_is_unclear(companion, tmp_path, name, stated, day):
    folder = write(tmp_path / "notes", {name: f"---\ndate: {stated}\n---\nGym."})
    os.utime(folder / name, (1770120000, 1770120000))
    report = companion.import_from(folder)
    assert any("unclear dates" in line for line in report.lines()) == (day == "2026-02-03")
    assert [str(memory.at.date()) for memory in companion.memories()] == [day]


def test_keys_are_those_that_earlier_releases_stored(companion, tmp_path):
    folder = {"c.json": [conversation()], "2024-05-17.md": "Gym.", "2024_05_18.md": "Swim."}
    report = companion.import_from(write(tmp_path / "all", folder))
    assert [key[:8] for key in report.own_keys] == ["76e19c1b", "d9800720", "c3cf343d", "62853a22"]


def test_notes_skip_what_cannot_be_read_and_say_so(companion, tmp_path):
    folder = write(tmp_path / "vault", {"trip.md": "---\nDate: 2025-04-01\n---\nSaw puffins.", ".obsidian/x.md": "no"})
    (folder / "binary.txt").write_bytes(b"ab\0cd")
    report = companion.import_from(folder)
    (memory,) = companion.memories()
    assert (memory.text, str(memory.at.date()), memory.origin) == (
        "Saw puffins.",
        "2025-04-01",
        str(folder / "trip.md"),
    )
    assert report.problems == [f"{folder / 'binary.txt'}: is not a text file."]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("c.json", '[{"mapping": ', "not valid JSON"),
        ("c.json", "[" * 100_000, "nested too deeply"),
        ("c.json", '[{"chat_messages": []}]', "no chats or notes"),
        ("c.json", '{"spec": "chara_card_v2", "data": {}}', "init --card"),
        ("card.png", "", "init --card"),
        ("c.zip", "PK", "damaged"),
        ("empty.md", " ", "no chats or notes"),
        ("a.pdf", "x", "only zip"),
    ],
    ids=range(8),
)
def test_a_refusal_names_the_file_and_the_cause(companion, tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        companion.import_from(write(tmp_path, {name: text}) / name)


@pytest.mark.parametrize("limit", ["MOST_FILES", "DEEPEST_FOLDER", "LARGEST_NOTE", "MOST_BYTES"])
def test_limits(companion, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 1)
    with pytest.raises(InputError, match="the limit of"):
        companion.import_from(write(tmp_path / "notes", {"a/b/c/one.md": "One.", "two.md": "Two."}))


def damage(value, data):
    junk = st.sampled_from([None, True, 0, -1e300, "", "c", "\ud800", [], {}, [None], {"parent": "c"}])
    if data.draw(st.integers(0, 14)) == 14:
        return data.draw(junk)
    if isinstance(value, dict):
        return {key: damage(item, data) for key, item in value.items()}
    return [damage(item, data) for item in value] if isinstance(value, list) else value


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.booleans())
def test_a_damaged_export_is_read_or_refused_and_never_added_twice(companion, tmp_path, data, tavern):
    lines = [json.dumps(damage(item, data)) for item in (TAVERN if tavern else [[conversation()]])]
    path = tmp_path / ("c.jsonl" if tavern else "c.json")
    path.write_text("\n".join(lines))
    with suppress(InputError):
        first = companion.import_from(path)
        again = companion.import_from(path)
        assert (again.new, again.known) == (0, first.new + first.known)
