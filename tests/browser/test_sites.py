"""What real sites do. Every server here is the test's own, on loopback."""

import base64
import hashlib
import ssl
import subprocess
import threading
import zipfile

import pytest

from companion import BrowserError, InputError
from companion.browser import chromium

KEY = "k3y-0f-the-session"
STORY = "The ferry will not sail on Sunday, since the harbour is being dredged."
NOTICE = "We and our partners use cookies to store and access information on your device. " * 6
POP_UP = """<input aria-label=Title><a href={to}
    onclick="window.open(this.href, 'more', 'width=400,height=300'); return false">Add another</a>"""


def test_hosts_that_a_page_was_refused_are_listed_and_can_be_allowed(companion, server, impatient):
    scripts, frames = server({"/app.js": "document.write('<p>Drawn')"}), server({"/": "<p>Framed"})
    page = f"<body><script src={scripts.url}/app.js></script><iframe src={frames.url}></iframe>"
    site = server({"/": page, "/plain": "<p>Plain"})
    with companion.browser(allow=[site.url]) as browser:
        browser.open(site.url)
        assert (browser.read().lines, browser.blocked()) == ((), [scripts.host, frames.host])
        with pytest.raises(BrowserError, match=f"also asked for {scripts.host}"):
            browser.click("Start")
        browser.open(f"{site.url}/plain")
        assert not browser.blocked()
        browser.allow([scripts.host, frames.host])
        browser.open(site.url)
        assert browser.read().lines == ("Drawn", "Framed")
    assert not companion.allowed_sites()


def test_chat_offers_the_hosts_that_an_empty_page_needs(companion, ask, server):
    scripts = server({"/app.js": f"document.write('<p>{STORY}')"})
    site = server({"/": f"<body><script src={scripts.url}/app.js></script>"})
    companion.allow_site(site.host)
    assert "Shall I allow that too?" in ask(f"read {site.url}", f'read_page(url="{site.url}", about="")').text
    assert scripts.connections == 0
    assert "harbour is being dredged" in companion.say("yes").text
    assert companion.allowed_sites() == [site.host, scripts.host]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_script_that_leaves_for_another_site_is_a_refusal_and_never_the_page(companion, server, scheme):
    outside = server()
    leave = f"location = '{scheme}://{outside.host}/'"
    site = server({"/": f"<script>{leave}</script>", "/button": f'<button onclick="{leave}">Go</button>'})
    with companion.browser(allow=[site.url]) as browser:
        with pytest.raises(BrowserError, match=f"not allowed: {outside.host}"):
            browser.open(site.url)
        with pytest.raises(BrowserError, match="not allowed"):
            browser.read()
        browser.open(f"{site.url}/button")
        with pytest.raises(BrowserError, match=f"not allowed: {outside.host}"):
            browser.click("Go")
        assert (browser.read().lines, browser.blocked()) == (("Go",), [outside.host])
    assert outside.connections == 0


def test_a_picture_that_never_comes_does_not_fail_the_page(companion, server):
    released = threading.Event()
    site = server({"/": "<p>Here<img src=/slow>", "/slow": lambda: released.wait(60) and ""})
    with companion.browser(allow=[site.url]) as browser:
        browser.open(site.url)
        assert browser.read().lines == ("Here",)
        released.set()


@pytest.mark.parametrize("by_task", [False, True])
def test_a_pop_up_leaves_its_opener_as_it_was(companion, server, by_task):
    outside = server()
    pages = {"/": POP_UP.format(to="/more"), "/out": POP_UP.format(to="/away"), "/away": f"-> {outside.url}"}
    site = server(pages | {"/more": "<button onclick='window.close()'>Save</button>"})
    with companion.browser(allow=[site.url]) as browser:
        browser.open(site.url)
        browser.type("Title", "Kept")
        if by_task:
            assert browser.do('Open "Add another".', "location.pathname === '/more'").succeeded
        else:
            browser.click("Add another")
        assert [tab.url for tab in browser.tabs()] == [f"{site.url}/", f"{site.url}/more"]
        browser.click("Save")
        assert browser.read().controls[0].value == "Kept"
        browser.open(f"{site.url}/out")
        browser.type("Title", "Kept too")
        with pytest.raises(BrowserError, match="not allowed"):
            browser.click("Add another")
        assert (browser.read().controls[0].value, browser.blocked()) == ("Kept too", [outside.host])
    assert outside.connections == 0


@pytest.mark.parametrize(
    "script",
    [
        "fetch('/sent', {method: 'POST'})",
        "with (new XMLHttpRequest) open('POST', '/sent'), send()",
        "document.forms[0].submit()",
        "document.forms[0].requestSubmit()",
        "if (confirm('Sure?')) document.forms[0].submit()",
    ],
)
def test_a_link_whose_script_sends_needs_approval(companion, server, script):
    page = f'<form method=post action=/sent></form><a href=/item onclick="{script}; return false">Archive</a>'
    site, answers = server({"/": page, "/sent": "<p>Sent"}), [True, False]
    with companion.browser(allow=[site.url], approve=lambda _: answers.pop()) as browser:
        browser.open(site.url)
        assert (browser.do('Click "Archive".').result, site.posts) == ("stopped", [])
        assert browser.do('Click "Archive".', lambda: site.posts).succeeded
    assert len(site.posts) == 1


@pytest.mark.parametrize(
    "html",
    [
        f"<div style='position: fixed; inset: 0'><p>{NOTICE}</p><button>Accept</button></div><p>{STORY}",
        f"<div><p>{NOTICE}</p><button>Accept</button></div><h1>Ferry</h1><div>{STORY}</div>",
        f"<dialog open><p>{NOTICE}</p></dialog><main inert><p>{STORY}</main><p hidden>{NOTICE}",
    ],
    ids=["over it", "above it", "and it is inert"],
)
def test_an_article_is_read_past_a_notice(show, browser, html):
    show(html)
    assert [line for line in browser.article() if line != "Ferry"] == [STORY]


def test_a_table_is_read_by_rows(show, browser):
    show(f"""<nav><a href=a>Home</a></nav><table><caption>Hours</caption><tr><th>Day<th>Opens<th>Closes
        <tr><td>Monday<td>9:00<td>17:00<tr hidden><td>Secret<td>1<td>2<tr><td>Sunday<td>closed<td></table>
        <footer><p>{NOTICE}</footer>""")
    assert browser.article() == ["Hours — Monday: Opens 9:00, Closes 17:00; Sunday: Opens closed"]


def test_https_is_checked_and_goes_through_the_proxy(companion, server, tmp_path, monkeypatch):
    def openssl(words):
        return subprocess.run(["openssl", *words.split()], cwd=tmp_path, capture_output=True, check=True).stdout

    openssl("req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=127.0.0.1")
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(tmp_path / "cert", tmp_path / "key")
    outside = server({"/": ""}, tls)
    form = f"<img src={outside.url}><form method=post action=/sent><input name=a aria-label=Note><button>Send</button>"
    site = server({"/": form, "/sent": "<p>Thanks"}, tls)
    with (
        companion.browser(allow=[site.url]) as browser,
        pytest.raises(BrowserError, match="certificate is not trusted"),
    ):
        browser.open(site.url)
    known = base64.b64encode(hashlib.sha256(openssl("pkey -in key -pubout -outform der")).digest()).decode()
    monkeypatch.setattr(chromium, "_FLAGS", (*chromium._FLAGS, f"--ignore-certificate-errors-spki-list={known}"))
    with companion.browser(allow=[site.url]) as browser:
        browser.open(site.url)
        assert browser.blocked() == [outside.host]
        browser.type("Note", "hello")
        browser.click("Send")
        assert browser.read().lines == ("Thanks",)
    assert (site.posts, outside.connections) == ([("/sent", "a=hello")], 0)


@pytest.fixture
def signed_in(companion, server):
    page = "<p>Hello<script>localStorage.draft ??= 'to Marisol'</script>"
    site = server({"/in": (page, {"set-cookie": f"id={KEY}; HttpOnly"}), "/": "<p>Home"})
    companion.allow_site(site.host)
    with companion.browser() as browser:
        browser.open(f"{site.url}/in")
        assert browser.keep_login() == site.host
    return site


def test_a_kept_login_serves_the_user_and_is_in_no_copy(companion, signed_in, home, tmp_path):
    with companion.browser() as browser, browser.trace(tmp_path / "trace.zip"):
        browser.open(signed_in.url)
        assert (signed_in.cookies[-1], browser.evaluate("localStorage.draft")) == (f"id={KEY}", "to Marisol")
        browser.open(f"{signed_in.url}/in")
    with companion._app.browsers.open(goal_id=1) as own:
        own.open(signed_in.url)
        assert signed_in.cookies[-1] == ""
    companion.backup(tmp_path / "backup.zip")
    for name in ("trace.zip", "backup.zip"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            assert KEY.encode() not in b"".join(map(archive.read, archive.namelist()))
    assert [path.stat().st_mode & 0o077 for path in (home / "logins").iterdir()] == [0]


@pytest.mark.parametrize("way", ["drop", "revoke", "forget"])
def test_a_kept_login_goes(companion, signed_in, way):
    companion.forget("Bartholomew")
    assert companion.logins() == [signed_in.host]
    if way == "forget":
        assert "login" in " ".join(companion.preview_forget("Marisol").others)
        companion.forget("Marisol")
    else:
        companion.drop_login(signed_in.url) if way == "drop" else companion.allow_site(signed_in.host, False)
    assert not companion.logins()
    with pytest.raises(InputError, match="no login"):
        companion.drop_login(signed_in.host)
