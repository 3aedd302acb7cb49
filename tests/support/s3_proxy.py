"""A proxy on loopback in front of the tests' S3 server, which can spoil the answers to writes."""

import contextlib
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class S3Proxy(ThreadingHTTPServer):
    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.target = endpoint.removeprefix("http://")
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.after_a_write = lambda path, status: status
        """Returns the status that the writer is told."""


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with contextlib.closing(http.client.HTTPConnection(self.server.target)) as server:
            server.request(self.command, self.path, body, dict(self.headers))
            answer = server.getresponse()
            status, headers, content = answer.status, dict(answer.getheaders()), answer.read()
        if self.command == "PUT":
            status = self.server.after_a_write(self.path, status)
            headers.setdefault("ETag", '"any"')
        self.send_response_only(status)
        for name, value in headers.items():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward  # noqa: N815


@contextlib.contextmanager
def running(endpoint):
    with S3Proxy(endpoint) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield proxy
        proxy.shutdown()
