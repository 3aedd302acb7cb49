"""Traces, as a receiver on loopback gets them."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.harness import COVEY, SIX, eventually

TRACE, PARENT = "ab" * 16, "cd" * 8
HEADERS = {"traceparent": f"00-{TRACE}-{PARENT}-01", "baggage": "user=private"}


@pytest.fixture
def spans(monkeypatch):
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                received.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield received
        server.shutdown()


def paths(spans):
    """Return each span of the caller's trace, named with those above it."""
    own = {span.span_id.hex(): span for span in list(spans) if span.trace_id.hex() == TRACE}

    def path(span_id):
        if span_id not in own:
            return "caller" if span_id == PARENT else "?"
        return f"{path(own[span_id].parent_span_id.hex())} > {own[span_id].name}"

    return set(map(path, own))


def test_a_trace_goes_through_the_queue_to_another_process_and_its_child(spans, start, name):
    api, _ = start(COVEY, "serve", "--no-worker"), start(COVEY, "worker")
    api.submit("/cluster", HEADERS, data=SIX, n_clusters=2, save_as=name)
    request = "caller > POST /cluster"
    stages = "preparing", "fitting", "saving", "answering"
    wanted = {f"{request} > queued", *(f"{request} > job > compute > {each}" for each in stages)}
    eventually(lambda: wanted <= paths(spans))

    api.post("/reduce?mode=sync", HEADERS, data=[["private"], [1]])
    eventually(lambda: "caller > POST /reduce > compute > preparing" in paths(spans))
    assert not any("private" in str(span) or "/ready" in span.name for span in list(spans))


def test_nothing_is_sent_when_the_sdk_is_turned_off(spans, start, monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    service = start()
    assert service.post("/cluster", HEADERS, data=SIX, n_clusters=2).is_success
    service.stop()
    assert spans == []
