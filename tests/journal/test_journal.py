from datetime import timedelta

import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from companion.journal.markdown import escape


def test_a_page_a_day_starting_with_its_birth(model, reopen, home, clock):
    companion = reopen(name='Pip: "the" first')
    companion.say("Monday's news")
    clock.advance(timedelta(days=1))
    companion.say("Tuesday's news")
    monday, tuesday = (page.read_text() for page in sorted((home / "journal").glob("2027-*.md")))
    front = yaml.safe_load(monday.split("---")[1])
    assert (str(front["date"]), front["companion"], front["messages"]) == ("2027-01-04", 'Pip: "the" first', 2)
    assert all(sentence in monday for sentence in companion.identity.creed.sentences)
    assert ["Monday's news" in page.read_text() for page in sorted((home / "journal/talk").iterdir())] == [True, False]
    assert ["## Born" in page for page in (monday, tuesday)] == [True, False]


def test_the_users_writing_survives_rendering_where_they_put_it(companion, home):
    companion.say("First")
    page = home / "journal/talk/2027-01-04.md"
    edited = page.read_text().replace("companion:", "tags: [mine]\ncompanion:").replace("First\n", "First\nAn aside\n")
    page.write_bytes((edited + "\nMy own words.\n").replace("\n", "\r\n").encode("utf-8-sig"))
    companion.say("Second")
    companion.say("Third")
    text = page.read_text()
    assert "**You:** First\nAn aside\n" in text
    assert [text.count(part) for part in ("My own words.", "First", "Third", "date:")] == [1, 1, 1, 1]
    assert yaml.safe_load(text.split("---")[1])["tags"] == ["mine"]


@given(
    st.lists(st.sampled_from([*"#*_`[]()<>!|~-+=:\\&\n ", "1.", "a", "<b>", "![x](y)", "---", "&amp;"])).map("".join)
)
def test_text_stays_text(text):
    tokens = MarkdownIt("js-default", {"html": True}).parse(escape(text))
    assert [token.type for token in tokens] in ([], ["paragraph_open", "inline", "paragraph_close"])
    parts = tokens[1].children if tokens else []
    assert {part.type for part in parts} <= {"text", "hardbreak"}
    assert "".join("".join(part.content for part in parts).split()) == "".join(text.split())


def test_a_line_of_the_users_stays_though_the_page_has_the_same(companion, home):
    companion.say("First")
    page = home / "journal/talk/2027-01-04.md"
    heading = next(line for line in page.read_text().splitlines() if line.startswith("## "))
    page.write_text(page.read_text() + (mine := f"\n---\n{heading}\nMine.\n"))
    for text in ("Second", "Third"):
        companion.say(text)
    assert page.read_text().count(mine) == 1
