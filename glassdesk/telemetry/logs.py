"""The log, on standard error: as lines for people, or as JSON. What happens in a run carries its trace id."""

import logging

import structlog
from structlog.typing import EventDict, Processor

from glassdesk.telemetry import traces


def log_to_terminal(as_json: bool = False) -> None:
    """Our own news, and the libraries' warnings."""
    # The plain traceback shows no local variables, which may hold secrets.
    lines = structlog.dev.ConsoleRenderer(
        0, colors=False, exception_formatter=structlog.dev.plain_traceback, repr_native_str=True, sort_keys=False
    )
    renderers: list[Processor] = (
        [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()] if as_json else [lines]
    )
    sender: list[Processor] = [structlog.stdlib.add_log_level, structlog.stdlib.add_logger_name] if as_json else []
    stamp = structlog.processors.TimeStamper("iso" if as_json else "%H:%M:%S", utc=as_json)
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[stamp, *sender, structlog.stdlib.ExtraAdder(), _with_trace_id],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *renderers],
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("glassdesk").setLevel(logging.INFO)
    # Chainlit warns on each page load of a missing welcome file. The SDK logs a traceback for
    # each failure that the toolbox reports in a sentence.
    logging.getLogger("chainlit").setLevel(logging.ERROR)
    logging.getLogger("mcp").setLevel(logging.CRITICAL)


def _with_trace_id(_logger: object, _level: str, event: EventDict) -> EventDict:
    return {**event, "trace_id": id} if (id := traces.trace_id.get()) else event
