"""Traces in OpenTelemetry. FastAPI makes each request's span, and these are the spans below it.

Only a server or a worker sends spans. A child reports its stages, so that a killed one loses none.
"""

import functools
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry import context, propagate, trace

from app import __version__

_log = logging.getLogger(__name__)
_tracer = trace.get_tracer("covey", __version__)

OnStage = Callable[[str, int], None]
"""Takes a stage's name, and its start in nanoseconds."""


@functools.cache
def is_wanted() -> bool:
    return (
        bool(_otlp_setting("ENDPOINT"))
        and os.environ.get("OTEL_SDK_DISABLED", "").lower() != "true"
        and (os.environ.get("OTEL_TRACES_EXPORTER") or "otlp") == "otlp"
    )


@contextmanager
def exporting() -> Iterator[None]:
    """A platform may set the variables for every service, so they never stop the start."""
    if not is_wanted():
        yield
        return
    if provider := _provider():
        trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        if provider:
            provider.shutdown()  # type: ignore[attr-defined]


def _provider() -> trace.TracerProvider | None:
    if _otlp_setting("PROTOCOL") not in (None, "http/protobuf"):
        _log.warning("No traces are sent: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf.")
        return None
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        _log.warning('No traces are sent: they need the `otel` extra, pip install ".[otel]".')
        return None
    ours = Resource.create({"service.name": "covey", "service.version": __version__})
    resource = ours.merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider


def _otlp_setting(name: str) -> str | None:
    of_traces = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}")
    return of_traces or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}") or None


def current() -> dict[str, str]:
    """Return the headers that continue the present trace. A caller's baggage is not stored."""
    headers: dict[str, str] = {}
    if is_wanted():
        propagate.inject(
            headers, trace.set_span_in_context(trace.get_current_span(), context.Context())
        )
    return headers


@contextmanager
def job(job_id: str, headers: dict[str, str], created_at: float) -> Iterator[None]:
    if not is_wanted():
        yield
        return
    parent, facts = propagate.extract(headers), {"covey.job.id": job_id}
    _tracer.start_span("queued", parent, attributes=facts, start_time=int(created_at * 1e9)).end()
    with _span("job", parent, trace.SpanKind.CONSUMER, facts):
        yield


@contextmanager
def computation(action: str, process_id: int) -> Iterator[OnStage | None]:
    """Yield what starts a stage's span and ends the one before, or None if nothing is traced."""
    if not is_wanted() or not trace.get_current_span().is_recording():
        yield None
        return
    stage: trace.Span = trace.INVALID_SPAN

    def enter(name: str, time_ns: int) -> None:
        nonlocal stage
        stage.end(time_ns)
        stage = _tracer.start_span(name, start_time=time_ns)

    facts: dict[str, str | int] = {"covey.action": action, "process.pid": process_id}
    with _span("compute", None, trace.SpanKind.INTERNAL, facts):
        try:
            yield enter
        finally:
            stage.end(time.time_ns())


def mark_failed(code: str) -> None:
    """Only the code is sent, since an error's words may quote a cell."""
    trace.get_current_span().set_status(trace.StatusCode.ERROR, code)


_span = functools.partial(
    _tracer.start_as_current_span, record_exception=False, set_status_on_exception=False
)
