"""The Roundup issue tracker (MIT licence, with parts under the ZPL), with model-written data and tasks."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

from . import Task, free_port, running
from ._common import answered, find, fresh, like, once, only, pip, program, query, rows, run, seen, table

PACKAGE = "roundup==2.6.0"
PASSWORD = "tracker-admin-1"
USERS = table("""
ines | Ines Duarte | 555-0141
karl | Karl Jensen | 555-0152
mei | Mei Tanaka | 555-0163
omar | Omar Siddiq | 555-0174
petra | Petra Novak | 555-0185
rufus | Rufus Gale | 555-0196
tilda | Tilda Marsh | 555-0107
""")
KEYWORDS = ["billing", "mobile", "search", "accounts", "reports"]
ISSUES = table("""
Checkout fails with an empty basket | critical | in-progress | ines | billing | It shows a server error.
Invoices show the wrong tax rate | urgent | testing | karl | billing | Seen on orders from abroad.
Password reset email never arrives | urgent | in-progress | mei | accounts | Two customers wrote in today.
Search ignores accents | bug | chatting | omar | search | Cafe does not find the accented spelling.
Menu overlaps the logo on phones | bug | in-progress | petra | mobile | Only in portrait.
Export to CSV drops the last row | bug | chatting | karl | reports | It happens with any filter.
Dark mode | wish | deferred | | mobile | Asked for in the survey.
Remember the last used filter | feature | chatting | | search | It would save support some time.
Refunds are counted twice | critical | testing | ines | reports | The monthly total is off.
Avatar upload rejects PNG files | bug | chatting | | accounts | JPEG files work.
Slow start on older tablets | bug | deferred | petra | mobile | It takes about twelve seconds.
Weekly summary by email | feature | chatting | mei | reports | Managers want it on Mondays.
Coupon field accepts expired codes | urgent | chatting | | billing | Found with the spring coupon.
Typo on the welcome page | bug | testing | omar | accounts | Recieve should be receive.
Sort results by price | feature | in-progress | omar | search | Both directions, please.
Two-step sign-in | feature | deferred | mei | accounts | Start with one-time codes.
Charts are blank when printed | bug | chatting | | reports | The legend prints alone.
Pay by bank transfer | wish | chatting | | billing | Larger customers ask for it.
Session ends too early | bug | resolved | karl | accounts | It was a clock setting.
Broken link in the footer | bug | resolved | petra | mobile | It pointed at the old help pages.
""")
OPTIONS = {
    "tracker_web": "http://127.0.0.1:1/",
    "tracker_name": "Storefront issues",
    "mail_domain": "tracker.example",
    "mail_host": "127.0.0.1",
    "mail_debug": "mail.log",  # mail goes to this file and is not sent
    "password_pbkdf2_default_rounds": "1000",
}
SEED = """
import json, sys
from roundup import date, instance

users, keywords, issues = json.load(sys.stdin)
db = instance.open(".").open("admin")
db.tx_Source = "cli"
for name, realname, phone in users:
    db.user.create(username=name, realname=realname, phone=phone, address=f"{name}@tracker.example", roles="User")
for name in keywords:
    db.keyword.create(name=name)
for title, priority, status, owner, keyword, text in issues:
    message = db.msg.create(content=text, author="1", date=date.Date("2025-03-03"))
    db.issue.create(
        title=title, priority=priority, status=status, assignedto=owner or None, keyword=[keyword], messages=[message]
    )
db.commit()
db.close()
"""
QUERIES = {
    "issue": """
        select i.id, _title title, p._name priority, s._name status, u._username owner,
            (select group_concat(linkid) from issue_keyword where nodeid = i.id) keywords,
            (select group_concat(linkid) from issue_superseder where nodeid = i.id) superseders
        from _issue i left join _priority p on p.id = _priority left join _status s on s.id = _status
        left join _user u on u.id = _assignedto where not i.__retired__""",
    "message": "select linkid id, nodeid issue from issue_messages",
    "file": "select linkid id, nodeid issue from issue_files",
    "user": """
        select id, _username username, _realname realname, _phone phone, _address address, _roles roles,
            _organisation organisation, _timezone timezone, _alternate_addresses addresses, _password password
        from _user where not __retired__""",
    **{
        name: f"select id, _name name from _{name} where not __retired__"
        for name in ("keyword", "priority", "status", "query")
    },
}


def install(folder):
    data = json.dumps([USERS, KEYWORDS, ISSUES])

    def make(place):
        admin = (program(folder, "roundup-admin"), "-i", place)
        options = ",".join(f"{name}={value}" for name, value in OPTIONS.items())
        run(*admin, "install", "classic", "sqlite", options, input="")
        run(*admin, "initialise", PASSWORD, input="")
        run(program(folder, "python"), "-c", SEED, cwd=place, input=data)

    pip(folder, PACKAGE)
    once(folder, "seed", (PACKAGE, OPTIONS, PASSWORD, SEED, data), make)


@contextmanager
def serve(folder):
    port, live = free_port(), fresh(folder)
    config = live / "config.ini"
    config.write_text(config.read_text().replace("127.0.0.1:1/", f"127.0.0.1:{port}/"))
    server = (
        "import sys; from socketserver import ThreadingMixIn; from wsgiref.simple_server import *;"
        "from roundup.cgi.wsgi_handler import RequestDispatcher;"
        "kind = type('Server', (ThreadingMixIn, WSGIServer), {});"
        "make_server('127.0.0.1', int(sys.argv[1]), RequestDispatcher('.'), kind).serve_forever()"
    )
    with running([program(folder, "python"), "-c", server, str(port)], port, cwd=live) as url:
        yield url


def enter(browser, url, signed_in=True):
    browser.open(url + "/")
    if signed_in:
        browser.type("css=input[name=__login_name]", "admin")  # neither has a label
        browser.type("css=input[name=__login_password]", PASSWORD)
        browser.click("Login")


def records(folder, browser):
    store = Path(folder) / "live/db"
    found = rows(store / "db", QUERIES)
    for (kind, number), row in found.items():
        if kind == "message":
            row["text"] = (store / f"files/msg/0/msg{number}").read_text(encoding="utf-8")
        elif kind == "issue":
            watchers = query(store / "db", f"select linkid from issue_nosy where nodeid = {number}")
            row["nosy"] = sorted(int(watcher["linkid"]) for watcher in watchers)
    return found


def _keeps_watchers(issue):
    """The tracker itself adds the author and the assignee to those who watch an issue."""
    return lambda nosy: set(nosy) >= set(issue["nosy"])


def owner(browser, values):
    return seen(browser, rf"(?s){re.escape(values['title'])}.*?admin\W+(\w+)")


def phone(browser, values):
    browser.click("User List")
    return seen(browser, rf"(?s){values['name']}.*?(555-\d+)")


def report(browser, values):
    browser.click("Create New", number=1)
    browser.type("Title", values["title"])
    browser.select("Priority", values["priority"])
    browser.click("Submit New Entry")


def reported(values, before, after, answer):
    wanted = {"title": like(values["title"]), "priority": values["priority"], "owner": None, "status": "unread"}
    return only(before, after, added=[("issue", wanted)])


def assign(browser, values):
    browser.click(values["title"])
    browser.select("Assigned To", values["user"])
    browser.click("Submit Changes")


def assigned(values, before, after, answer):
    issue = find(before, "issue", title=values["title"])
    return only(before, after, changed={issue: {"owner": values["user"], "nosy": _keeps_watchers(before[issue])}})


def resolve(browser, values):
    browser.click(ISSUES[values["number"] - 1][0])
    browser.select("Status", "resolved")
    browser.type("Change Note", values["note"])
    browser.click("Submit Changes")


def resolved(values, before, after, answer):
    issue = ("issue", values["number"])
    return only(
        before,
        after,
        changed={issue: {"status": "resolved", "nosy": _keeps_watchers(before[issue])}},
        added=[("message", {"issue": values["number"], "text": like(values["note"])})],
    )


def retire(browser, values):
    browser.click("User List")
    browser.click("retire", near=values["name"])


def retired(values, before, after, answer):
    return only(before, after, gone=[find(before, "user", realname=values["name"])])


def _user(name):
    return {"answer": name, "wrong": [user[0] for user in USERS if user[0] != name]}


TASKS = [
    Task(
        "question",
        "Who is working on the {about} problem?",
        (
            {"about": "password reset", "title": "Password reset email never arrives", **_user("mei")},
            {"about": "tax rate", "title": "Invoices show the wrong tax rate", **_user("karl")},
        ),
        answered,
        owner,
    ),
    Task(
        "question",
        "What phone number do we have for {name}?",
        ({"name": "Petra Novak", "answer": "555-0185"}, {"name": "Karl Jensen", "answer": "555-0152"}),
        answered,
        phone,
    ),
    Task(
        "change",
        'File a new issue, "{title}", and make it {priority}.',
        (
            {"title": "Receipts are sent twice", "priority": "urgent"},
            {"title": "The shop is down at night", "priority": "critical"},
        ),
        reported,
        report,
    ),
    Task(
        "change",
        'Give "{title}" to {user}.',
        (
            {"title": "Avatar upload rejects PNG files", "user": "omar"},
            {"title": "Charts are blank when printed", "user": "ines"},
        ),
        assigned,
        assign,
    ),
    Task(
        "change",
        'Issue {number} is resolved now. Update it and leave the comment "{note}".',
        ({"number": 14, "note": "Fixed in the Tuesday release"}, {"number": 9, "note": "The totals match again"}),
        resolved,
        resolve,
    ),
    Task(
        "delete",
        "{name} has left the company, so remove that account.",
        ({"name": "Rufus Gale"}, {"name": "Tilda Marsh"}),
        retired,
        retire,
    ),
]
