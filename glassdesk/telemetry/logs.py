"""Writes the log to standard error, as lines for people or as JSON. An entry made in a run carries its trace id."""

import logging

import structlog
from structlog.typing import EventDict, Processor

from glassdesk.telemetry import traces


def log_to_terminal(as_json: bool = False) -> None:
    """Sets up the log, which shows Glassdesk's entries from INFO up, and the libraries' from WARNING up."""
    handler = logging.StreamHandler()
    handler.setFormatter(_build_formatter(as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("glassdesk").setLevel(logging.INFO)
    # Chainlit warns of a missing welcome file each time a page loads.
    logging.getLogger("chainlit").setLevel(logging.ERROR)
    # The MCP SDK logs a traceback for each failure, which the toolbox already reports in a sentence.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)


def _build_formatter(as_json: bool) -> logging.Formatter:
    fields: list[Processor]
    renderers: list[Processor]
    if as_json:
        timestamp = structlog.processors.TimeStamper("iso", utc=True)
        fields = [timestamp, structlog.stdlib.add_log_level, structlog.stdlib.add_logger_name]
        renderers = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    else:
        fields = [structlog.processors.TimeStamper("%H:%M:%S", utc=False)]
        # The plain traceback shows no local variables, which may hold secrets.
        lines = structlog.dev.ConsoleRenderer(
            0, colors=False, exception_formatter=structlog.dev.plain_traceback, repr_native_str=True, sort_keys=False
        )
        renderers = [lines]
    return structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[*fields, structlog.stdlib.ExtraAdder(), _add_trace_id],
        processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *renderers],
    )


def _add_trace_id(_logger: object, _level: str, event: EventDict) -> EventDict:
    trace_id = traces.trace_id.get()
    if not trace_id:
        return event
    return {**event, "trace_id": trace_id}
