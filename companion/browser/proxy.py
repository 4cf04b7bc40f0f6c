"""The browser's only way out. It sits below the page, so frames, workers, redirects and sockets all pass it."""

import base64
import hmac
import html
import http.client
import secrets
import selectors
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from companion.browser.policy import Policy, RefusedError, Server, server_of
from companion.browser.upstream import Upstream, connect
from companion.errors import CompanionError

TROUBLE_HEADER = "x-sandbox-trouble"
_ONE_HOP = frozenset(("connection", "keep-alive", "proxy-authorization", "proxy-connection", "transfer-encoding"))


class Response(NamedTuple):
    body: bytes
    content_type: str = "text/html; charset=utf-8"
    status: int = 200


LocalSite = Callable[[str, str], Response]
"""Takes a path and a query string."""


class Proxy(ThreadingHTTPServer):
    """On loopback, behind a password that only this browser has."""

    request_queue_size = 64

    def __init__(self, policy: Policy, sites: Mapping[str, LocalSite]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.policy, self.sites = policy, {server_of(url): site for url, site in sites.items()}
        self.username, self.password = "sandbox", secrets.token_urlsafe(24)
        self.troubles: dict[Server, str] = {}
        """Why a server was not reached. The browser itself only learns that a tunnel failed."""
        self._open: dict[socket.socket, Server] = {}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.cut_off(everything=True)
        self.server_close()

    def cut_off(self, *, everything: bool = False) -> None:
        """End the connections that the policy no longer admits."""
        for connection, server in self._open.copy().items():
            if everything or not self.policy.admits(server):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, *_: Any) -> None:
        """A browser drops connections all the time."""

    def server_bind(self) -> None:
        """Without the look-up of its own name that `HTTPServer` does, which takes half a minute on some Macs."""
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    @contextmanager
    def connected(self, server: Server, tunnel: bool) -> Iterator[Upstream]:
        upstream = connect(self.policy, server, tunnel)
        self._open[upstream.connection] = server
        try:
            with upstream.connection:
                yield upstream
        finally:
            del self._open[upstream.connection]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def log_message(self, *_: Any) -> None:
        """Addresses can hold secrets."""

    def _handle(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length") or 0))
        token = base64.b64encode(f"{self.server.username}:{self.server.password}".encode())
        if not hmac.compare_digest(self.headers.get("proxy-authorization", "").encode(), b"Basic " + token):
            return self._answer(Response(b"", status=407), {"proxy-authenticate": 'Basic realm="sandbox"'})
        tunnel = self.command == "CONNECT"
        server = server_of(f"https://{self.path}" if tunnel else self.path)
        if (site := self.server.sites.get(server)) and not tunnel:
            return self._serve(site)
        self.close_connection, self._answering = True, False
        try:
            with self.server.connected(server, tunnel) as upstream:
                self.server.troubles.pop(server, None)
                return self._tunnel(upstream.connection) if tunnel else self._forward(upstream, body)
        except (CompanionError, OSError, http.client.HTTPException) as error:
            if not self._answering:
                refused = isinstance(error, RefusedError)
                cause = str(error) if refused else f"{server[0]} could not be reached: {str(error).rstrip('.')}."
                if self.server.policy.admits(server):
                    self.server.troubles[server] = cause
                self._answer(
                    Response(html.escape(cause).encode(), status=403 if refused else 502), {TROUBLE_HEADER: "1"}
                )

    do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _handle

    def _serve(self, site: LocalSite) -> None:
        parts = urlsplit(self.path)
        embedded = self.headers.get("sec-fetch-site") == "cross-site" and self.headers["sec-fetch-dest"] != "document"
        self._answer(Response(b"", status=403) if embedded else site(parts.path, parts.query))

    def _answer(self, response: Response, headers: Mapping[str, str] | None = None) -> None:
        self.send_response_only(response.status)
        usual = {"content-type": response.content_type, "content-length": str(len(response.body))}
        for name, value in {**usual, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    def _forward(self, upstream: Upstream, body: bytes) -> None:
        parts = urlsplit(self.path)
        client = http.client.HTTPConnection("")
        client.sock = upstream.connection
        target = self.path.removeprefix(f"{parts.scheme}://{parts.netloc}") or "/"
        client.putrequest(
            self.command, self.path if upstream.is_proxy else target, skip_host=True, skip_accept_encoding=True
        )
        for name, value in self.headers.items():
            if name.lower() not in _ONE_HOP:
                client.putheader(name, value)
        for name, value in {**upstream.headers, "connection": "close"}.items():
            client.putheader(name, value)
        client.endheaders(body)
        with client.getresponse() as response:
            self._answering = True
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in _ONE_HOP and name.lower() != TROUBLE_HEADER:
                    self.send_header(name, value)
            self.send_header("connection", "close")
            self.end_headers()
            while data := response.read1(1 << 16):
                self.wfile.write(data)

    def _tunnel(self, upstream: socket.socket) -> None:
        self._answering = True
        self.send_response_only(200)
        self.end_headers()
        with selectors.DefaultSelector() as waiting:
            waiting.register(self.connection, selectors.EVENT_READ, (self.connection, upstream))
            waiting.register(upstream, selectors.EVENT_READ, (upstream, self.connection))
            while True:
                for key, _ in waiting.select():
                    source, destination = key.data
                    if not (data := source.recv(1 << 16)):
                        return
                    destination.sendall(data)
