"""Adding things to read, keeping up with them, and being rid of them."""

import json
import zipfile
from datetime import timedelta

import pytest
from things_to_read import epub, pdf, rss, word, zim

from companion import InputError
from companion.errors import CancelledError, MissingExtraError
from companion.sources.markup import read_markup


def test_a_folder_is_read_whatever_its_kinds(companion, shelf, found):
    pdf(shelf / "lease.pdf", ["Nothing here."], ["The land-", "lord mends the boiler."])
    word(shelf / "terms.docx")
    epub(shelf / "book.epub", locked="text/font.otf")
    (shelf / "more").mkdir()
    (shelf / "more/notes.MD").write_bytes("# Café\r\nOpen until\r\nmidnight.".encode("utf-16"))
    for name in (".hidden.txt", "~$terms.docx", "photo.png"):
        (shelf / name).write_text("boiler")
    source = companion.add_source(shelf)
    assert (source.kind, source.size, source.troubles) == ("documents", "4 documents", ())
    assert found("boiler") == [("lease, page 2", "The landlord mends the boiler.")]
    assert found("attic") == [("terms, Deposit", "The deposit is 900 pounds.\nRoom: Attic; Floor: 3; Rent: 410")]
    assert found("sank") == [("Salt Roads, Dusk", "The ferry sank.")]
    assert found("cafe") == [("Café", "Open until midnight.")]


def _bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x", "")
        archive.infolist()[0].file_size = 1 << 30


def _huge(path):
    with path.open("wb") as file:
        file.truncate(201 << 20)


BAD = {
    "locked.pdf": (lambda path: pdf(path, ["Secret."], locked=True), "locked with a password"),
    "scan.pdf": (lambda path: pdf(path, []), "has no text"),
    "broken.pdf": (lambda path: path.write_text("Hello"), "not really a PDF"),
    "locked.docx": (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(99)), "locked with a password"),
    "bomb.docx": (_bomb, "unpacks to more than"),
    "locked.epub": (lambda path: epub(path, locked="text/b.xhtml"), "DRM"),
    "huge.txt": (_huge, "limit of 200 MB"),
    "long.txt": (lambda path: path.write_text("word " * 1_000_100), "limit of 5,000,000 characters"),
}


def test_a_file_that_cannot_be_read_is_named_with_the_cause_and_stops_no_other(companion, shelf):
    for name, (make, _) in BAD.items():
        make(shelf / name)
    (shelf / "fine.txt").write_text("All is well.")
    source = companion.add_source(shelf)
    assert source.count == 1
    for name, (_, cause) in BAD.items():
        assert [cause in one for one in source.troubles if f"{name}: " in one] == [True], name
    with pytest.raises(InputError, match="locked with a password"):
        companion.add_source(shelf / "locked.pdf")
    assert companion.library() == [source]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "has none of"), ("a.zim", "damaged"), ("a.xml", "not an RSS or Atom feed"), ("a.png", "none of the kinds")],
)
def test_what_is_no_source_is_refused_and_leaves_nothing(companion, shelf, name, cause):
    (shelf / (name or "a.png")).write_text("<html>Hello</html>")
    with pytest.raises(InputError, match=cause):
        companion.add_source(shelf / name)
    assert companion.library() == []


def test_a_missing_path_its_own_home_and_a_password_are_refused(companion, home):
    refusals = {home.parent / "no": "no file or folder", home: "inside", "https://a:b@example.org/": "password"}
    for given, cause in refusals.items():
        with pytest.raises(InputError, match=cause):
            companion.add_source(given)


def test_a_folder_is_followed_and_keeps_its_text_while_out_of_reach(companion, shelf, clock, found):
    for name in ("kept", "edited", "deleted"):
        (shelf / f"{name}.txt").write_text("Quince.")
    companion.add_source(shelf)
    (shelf / "edited.txt").write_text("Medlar jam.")
    (shelf / "deleted.txt").unlink()
    clock.advance(timedelta(hours=2))
    companion.tick()
    assert (found("quince"), found("medlar")) == ([("kept", "Quince.")], [("edited", "Medlar jam.")])
    shelf.rename(shelf.with_name("unplugged"))
    clock.advance(timedelta(hours=2))
    companion.tick()
    assert "No such file" in companion.library()[0].troubles[0]
    assert found("quince")


def test_adding_that_is_cut_short_carries_on(companion, shelf):
    def stop(progress):
        if progress.done == 2:
            raise CancelledError

    for name in "abc":
        (shelf / f"{name}.txt").write_text("Text.")
    with pytest.raises(CancelledError):
        companion.add_source(shelf, stop)
    totals = []
    assert companion.add_source(shelf, lambda progress: totals.append(progress.total)).count == 3
    assert totals == [1]


def test_a_feed_gains_entries_and_no_link_is_fetched(companion, server, clock, found):
    site = server({"/old": "-> /feed", "/feed": rss(("Tides", "<p>A <b>spring</b> tide.<script>evil()</script>"))})
    assert companion.add_source(f"{site.url}/old").title == "Harbour news"
    site.pages["/feed"] = rss(("Gales", "A gale is due."))
    clock.advance(timedelta(hours=4))
    companion.tick()
    assert found("spring") + found("gale") == [
        ("Tides, 2027-01-03", "A spring tide."),
        ("Gales, 2027-01-03", "A gale is due."),
    ]
    assert {path for _, path, _ in site.requests} == {"/old", "/feed"}


def test_a_feed_is_not_followed_to_another_site_or_past_its_limit(companion, server):
    other = server({"/feed": rss(("Tides", "High."))})
    site = server({"/moved": f"-> {other.url}/feed", "/loop": "-> /loop", "/big": "x" * (11 << 20)})
    for path, cause in {"/moved": "another site", "/loop": "without end", "/big": "10 MB", "/no": "404"}.items():
        with pytest.raises(InputError, match=cause):
            companion.add_source(site.url + path)
    assert not other.connections


def test_an_archive_needs_libzim_which_is_offered(companion, shelf, monkeypatch):
    path = zim(shelf / "birds.zim", {"Puffin": "<p>A seabird."})
    assert companion.add_source(path).size == "1 article"
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match="install zim"):
        companion.add_source(path)


def test_forgetting_reaches_passages_and_names_and_they_stay_away(companion, shelf, clock, found, holding):
    (shelf / "diary.md").write_text("# Monday\nI met Zanzibar.\n# Tuesday\nIt rained.")
    (shelf / "To Zanzibar.txt").write_text("Dear friend.")
    companion.add_source(shelf)
    receipt = companion.forget("Zanzibar")
    assert sum("the original in a source" in one for one in receipt.unreachable) == 2
    clock.advance(timedelta(hours=2))
    companion.tick()
    assert (found("rained"), found("friend")) == ([("diary, Tuesday", "It rained.")], [])
    companion.close()
    assert not holding("zanzibar")


def test_a_source_is_exported_and_once_removed_leaves_no_word(companion, shelf, tmp_path, holding):
    (shelf / "a.txt").write_text("Marzipan.")
    source = companion.add_source(shelf)
    companion.export(tmp_path / "out")
    assert json.loads((tmp_path / "out/excerpts.jsonl").read_text())["text"] == "Marzipan."
    companion.remove_source(source.id)
    with pytest.raises(InputError, match="no source"):
        companion.remove_source(source.id)
    companion.close()
    assert not holding("marzipan")


def test_a_tables_rows_make_sense_alone_and_footnotes_are_left_out():
    rows = "<tr><th>Year<th>Song<th>Peak<tr><td rowspan=2>1960<td>One<td>4<tr><td>Two<td>9"
    text = f"<h2>Charts</h2><p>It sold<sup class=reference>[1]</sup> well.<table>{rows}</table><p hidden>Obey me"
    assert [(one.place, one.text.splitlines()) for one in read_markup(text).sections] == [
        ("Charts", ["It sold well.", "Year: 1960; Song: One; Peak: 4", "Year: 1960; Song: Two; Peak: 9"])
    ]


def test_the_commands(cli, model, shelf):
    (shelf / "a.txt").write_text("Text.")
    assert cli("sources", "add", shelf).out == f"1  shelf: 1 document  {shelf}\n"
    assert json.loads(cli("sources", "--json").out)[0]["count"] == 1
    assert (cli("sources", "remove", 1).code, cli("sources", "remove", 1).code) == (0, 2)
    assert "nothing to read" in cli("sources").out
