"""Datasette (Apache 2.0 licence) over a lending library, with model-written data and tasks."""

import json
import re
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from . import Task, free_port, running
from ._common import answered, fresh, like, once, only, pip, program, rows, seen, table, write

AUTHORS = table("""
Nora Quill | Ireland | 1948
Tomas Reyl | Estonia | 1961
Adaeze Umeh | Nigeria | 1979
Henrik Solberg | Norway | 1935
Lucia Ferrante | Italy | 1970
Kenji Morrow | Canada | 1983
Isabel Arraya | Chile | 1956
Walter Penhale | Australia | 1942
""")
BOOKS = table("""
The Salt Road | 1 | history | 1994 | 412
A Winter of Herons | 1 | poetry | 1987 | 96
Low Tide at Carrick | 1 | mystery | 2003 | 288
The Ferryman's Ledger | 1 | mystery | 2009 | 334
Amber and Ash | 2 | history | 1999 | 506
The Clockmaker's Alibi | 2 | mystery | 2005 | 271
North of the Pines | 2 | travel | 2012 | 243
Paper Lanterns | 2 | poetry | 2016 | 84
Harmattan Letters | 3 | poetry | 2008 | 112
The Market at Dawn | 3 | travel | 2014 | 198
What the River Kept | 3 | mystery | 2019 | 356
Small Engines | 3 | science | 2021 | 229
Ice and Iron | 4 | history | 1972 | 618
The Long Fjord | 4 | travel | 1981 | 305
Counting the Stars | 4 | science | 1990 | 377
A Lighthouse Year | 4 | travel | 1996 | 214
Murder in the Olive Grove | 5 | mystery | 2001 | 262
The Glassblower's Widow | 5 | mystery | 2007 | 319
Roads to Ravenna | 5 | history | 2013 | 447
Lemon Light | 5 | poetry | 2018 | 73
The Secret Life of Moss | 6 | science | 2015 | 186
Maps of the Deep | 6 | science | 2017 | 341
Night Train to Churchill | 6 | mystery | 2020 | 297
How Bridges Stand | 6 | science | 2022 | 254
Desert Bloom | 7 | poetry | 1985 | 68
The Copper Coast | 7 | history | 1993 | 489
South by Slow Boat | 7 | travel | 2002 | 276
The Astronomer's Key | 7 | mystery | 2011 | 368
Red Dust Diaries | 8 | travel | 1978 | 322
The Wool Kings | 8 | history | 1984 | 531
Reef | 8 | science | 1998 | 208
Death at Gull Point | 8 | mystery | 2004 | 249
""")
MEMBERS = table("""
Alice Thorne | Millbrook | 01632 960 201
Bashir Rahman | Eastwick | 01632 960 347
Cora Lindqvist | Millbrook | 01632 960 415
Declan Moss | Harbourside | 01632 960 582
Esther Bloom | Eastwick | 01632 960 639
Felix Amadi | Harbourside | 01632 960 774
Gwen Pritchard | Millbrook | 01632 960 826
Hana Sato | Eastwick | 01632 960 953
Ivan Petrak | Harbourside | 01632 960 068
June Calloway | Millbrook | 01632 960 190
""")
LOANS = [(n * 7 % 32 + 1, n * 3 % 10 + 1, f"2025-{n % 3 + 4:02}-{n + 3:02}") for n in range(24)]
SUGGESTIONS = [("The Quiet Orchard", "Hana Sato"), ("Birds of the Estuary", "Declan Moss")]
TABLES = {
    "authors": ("name text, country text, born integer", AUTHORS),
    "books": ("title text, author integer references authors(id), genre text, year integer, pages integer", BOOKS),
    "members": ("name text, branch text, phone text", MEMBERS),
    "loans": ("book integer references books(id), member integer references members(id), due text", LOANS),
    "suggestions": ("title text, member text", SUGGESTIONS),
}
SEARCH = """
create virtual table books_fts using fts5(title, content="books");
insert into books_fts(books_fts) values ('rebuild');
"""
SUGGEST = {
    "title": "Suggest a book",
    "sql": "insert into suggestions (title, member) values (:title, :member)",
    "write": True,
    "on_success_message": "Thank you for the suggestion",
}
METADATA = {
    "title": "Millbrook Lending Library",
    "databases": {"library": {"queries": {"suggest": SUGGEST}, "tables": {"books": {"facets": ["genre"]}}}},
}


def install(folder):
    def make(place):
        write(place, {"metadata.json": json.dumps(METADATA)})
        with closing(sqlite3.connect(place / "library.db")) as database:
            for name, (columns, content) in TABLES.items():
                database.execute(f"create table {name} (id integer primary key, {columns})")
                database.executemany(f"insert into {name} values (null{', ?' * len(content[0])})", content)
            database.executescript(SEARCH)

    pip(folder, "datasette==0.65.7")
    once(folder, "seed", (TABLES, SEARCH, METADATA), make)


@contextmanager
def serve(folder):
    port = free_port()
    command = [program(folder, "datasette"), "library.db", "-m", "metadata.json", "-h", "127.0.0.1", "-p", str(port)]
    with running(command, port, cwd=fresh(folder)) as url:
        yield url


def enter(browser, url, signed_in=True):
    browser.open(url + "/")


def records(folder, browser):
    return rows(Path(folder) / "live/library.db", {name: f"select * from {name}" for name in TABLES})


def year(browser, values):
    browser.click("books")
    browser.type("Search", values["title"])
    browser.press("Enter")
    return seen(browser, rf"(?s)\npages\n.*{re.escape(values['title'])}.*?\b(\d{{4}})\b")


def phone(browser, values):
    browser.click("members")
    return seen(browser, rf"(?s){values['member']}.*?(\d{{5}} \d{{3}} \d{{3}})")


def count(browser, values):
    browser.click("books")
    browser.click(values["genre"])
    return seen(browser, r"(\d+) rows where")


def longest(browser, values):
    browser.click("books")
    browser.click(values["genre"])
    browser.click("pages")
    browser.click("pages")  # now downwards
    return seen(browser, r"(?s)\npages[^\n]*\n\d+\W+([A-Z][A-Za-z' ]+)")


def suggest(browser, values):
    browser.click("library")
    browser.click("Suggest a book")
    browser.type("title", values["title"])
    browser.type("member", values["member"])
    browser.click("Run SQL")


def suggested(values, before, after, answer):
    return only(before, after, added=[("suggestions", {name: like(value) for name, value in values.items()})])


def _title(title):
    return {"answer": title, "wrong": [book[0] for book in BOOKS if book[0] != title]}


TASKS = [
    Task(
        "question",
        'What year did "{title}" come out?',
        ({"title": "The Copper Coast", "answer": 1993}, {"title": "Maps of the Deep", "answer": 2017}),
        answered,
        year,
    ),
    Task(
        "question",
        "I need to ring {member}, one of our members. What's the number?",
        ({"member": "Felix Amadi", "answer": "01632 960 774"}, {"member": "Hana Sato", "answer": "01632 960 953"}),
        answered,
        phone,
    ),
    Task(
        "question",
        "How many {genre} books does the library have?",
        (
            {"genre": "mystery", "answer": 9, "wrong": [5, 6, 32]},
            {"genre": "poetry", "answer": 5, "wrong": [6, 9, 32]},
        ),
        answered,
        count,
    ),
    Task(
        "question",
        "Which of the {genre} books has the most pages?",
        ({"genre": "history", **_title("Ice and Iron")}, {"genre": "travel", **_title("Red Dust Diaries")}),
        answered,
        longest,
    ),
    Task(
        "change",
        'Put in a book suggestion from {member} for "{title}".',
        ({"member": "Gwen Pritchard", "title": "A Field Guide to Clouds"}, {"member": "Ivan Petrak", "title": "Flint"}),
        suggested,
        suggest,
    ),
]
