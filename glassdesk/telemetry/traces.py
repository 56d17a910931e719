"""Makes OpenTelemetry spans. They give the log its trace ids, and are sent only if an OTLP endpoint is set."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from glassdesk.core.settings import Settings

# This is the trace id of the run that the current task works for.
trace_id: ContextVar[str | None] = ContextVar("trace_id", default=None)

FLUSH_SECONDS = 3


class _RunIds(RandomIdGenerator):
    """A trace has the id that its run has in the API and the audit log, also after a restart."""

    def generate_trace_id(self) -> int:
        run_trace_id = trace_id.get()
        if run_trace_id:
            return int(run_trace_id, 16)
        return super().generate_trace_id()


# This is not the global provider, so that no library's instrumentation sends prompts through it.
_provider = TracerProvider(
    resource=Resource.create({"service.name": "glassdesk"}), id_generator=_RunIds(), shutdown_on_exit=False
)
_tracer = _provider.get_tracer("glassdesk")


@asynccontextmanager
async def export_spans(settings: Settings) -> AsyncIterator[None]:
    """Sends spans to the OTLP endpoint, if one is set, and flushes them when the block ends."""
    address = settings.otlp_traces_url
    if not address and settings.otlp_url:
        address = settings.otlp_url.rstrip("/") + "/v1/traces"
    if address:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        _provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(address, timeout=FLUSH_SECONDS)))
    try:
        yield
    finally:
        await asyncio.to_thread(_provider.force_flush, FLUSH_SECONDS * 1000)


@contextmanager
def span(operation: str, target: str, attributes: dict[str, str]) -> Iterator[Span]:
    """Opens a span, named by OpenTelemetry's conventions for generative AI.

    Only an error's type is kept, since its message may quote data.
    """
    with _tracer.start_as_current_span(
        f"{operation} {target}".strip(),
        kind=SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
        attributes={"gen_ai.operation.name": operation, **attributes},
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:
            fail(current, type(error).__name__)
            raise


def fail(current: Span, kind: str) -> None:
    current.set_attribute("error.type", kind)
    current.set_status(StatusCode.ERROR)


def make_trace_headers() -> dict[str, str]:
    """Returns the W3C `traceparent`, which MCP carries in a request's `_meta`."""
    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier)
    return carrier
