import socket

import pytest

from companion import BrowserError


@pytest.fixture
def company(server, monkeypatch):
    """A network where only its proxy, which runs on loopback, knows outside names."""
    proxy, look_up = server({"http://news.test/": "<p>Through the proxy"}), socket.getaddrinfo

    def only_loopback(host, *more, **options):
        if host != "127.0.0.1":
            raise socket.gaierror("unknown")
        return look_up(host, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(socket, "getfqdn", lambda *_: pytest.fail("it takes 35 s on a Mac"))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "localhost")
    return proxy


def test_the_systems_proxy_carries_allowed_sites_and_no_others(companion, company):
    with companion.browser(allow=["news.test"]) as browser:
        browser.open("http://news.test/")
        assert "Through the proxy" in browser.evaluate("document.body.innerText")
        with pytest.raises(BrowserError):
            browser.open("http://other.test/")
    assert {path.split("/")[2] for _, path, _ in company.requests} == {"news.test"}


def test_a_proxy_of_another_kind_is_named(companion, company, monkeypatch):
    monkeypatch.setenv("http_proxy", company.url.replace("http", "socks5"))
    with companion.browser(allow=["news.test"]) as browser, pytest.raises(BrowserError, match="only use an http"):
        browser.open("http://news.test/")
