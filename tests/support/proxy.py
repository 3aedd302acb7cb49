"""A proxy on loopback in front of one of the tests' servers, which can spoil its answers."""

import contextlib
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy(ThreadingHTTPServer):
    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.target = endpoint.removeprefix("http://")
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.after = lambda method, path, status: status
        """Returns the status that the caller is told, or None to hang up on it."""
        self.rewrite = lambda path, content: content
        """Returns the body that the caller gets from a GET."""
        self.headers = {}
        """Are added to an answer that lacks them."""


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with contextlib.closing(http.client.HTTPConnection(self.server.target)) as server:
            server.request(self.command, self.path, body, dict(self.headers))
            answer = server.getresponse()
            headers, content = dict(answer.getheaders()), answer.read()
        if self.command == "GET":
            content = self.server.rewrite(self.path, content)
            headers["Content-Length"] = str(len(content))
        if (status := self.server.after(self.command, self.path, answer.status)) is None:
            return
        self.send_response_only(status)
        for name, value in (self.server.headers | headers).items():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward  # noqa: N815


@contextlib.contextmanager
def running(endpoint):
    with Proxy(endpoint) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield proxy
        proxy.shutdown()
