"""A loopback web server that stands in for a live site, and notes all that reaches it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    """`pages` maps a path to its HTML, to `-> URL` for a redirect, or to a pair of HTML and headers."""

    def __init__(self, pages, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests, self.connections = pages, [], 0
        self.host = f"127.0.0.1:{self.server_port}"
        self.url, self.cookies = f"http{'s' * bool(tls)}://{self.host}", []
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        pass

    @property
    def posts(self):
        return [(path, body) for method, path, body in self.requests if method == "POST"]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length") or 0)).decode()
        self.server.requests.append((self.command, self.path, body))
        page = self.server.pages.get(self.path.partition("?")[0])
        page = page() if callable(page) else page
        page, headers = page if isinstance(page, tuple) else (page, {})
        self.server.cookies.append(self.headers.get("cookie", ""))
        self.send_response(404 if page is None else 302 if page.startswith("-> ") else 200)
        if page and page.startswith("-> "):
            self.send_header("location", page[3:])
        self.send_header("content-type", "text/javascript" if ".js" in self.path else "text/html; charset=utf-8")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((page or "").encode())

    do_POST = do_GET
