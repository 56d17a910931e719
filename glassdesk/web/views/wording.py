"""Puts a step or a server into words, which are the same in the chat, on our pages and in the terminal."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Literal

from glassdesk.core.changes import is_proposal
from glassdesk.core.events import Usage
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step, StepStatus
from glassdesk.core.time_zones import format_clock, reader_zone
from glassdesk.core.tools import Policy, label, title
from glassdesk.toolbox.server import Server
from glassdesk.web.views.card_values import make_visible, names_of
from glassdesk.web.views.changes import describe_outcome

GLANCE_LENGTH = 40
# A longer answer is quoted as it came.
MAX_PARSED = 20_000

Look = StepStatus | Literal["sent"]


def look_of(step: Step) -> Look:
    """Returns the status that a step is shown with.

    A server may refuse a write in words, with no error. So a write that went well is only known to have been sent.
    """
    return "sent" if step.status == "ok" and step.may_have_written else step.status


def join_parts(*parts: str) -> str:
    """Joins the parts of a line with dots, and leaves out those that are empty."""
    return " · ".join(part for part in parts if part)


def headline_of(step: Step) -> str:
    """Sums a step up in a line, such as "Inventory · Deduct stock · A001, 2 · approved by ana · 9 ms"."""
    look = look_of(step)
    parts = [title(step.server, step.tool), _glance_of(step)]
    parts += [_("edited by %(name)s", name=name) for name in dict.fromkeys(step.editors.values())]
    if step.approved_by and not _is_only_paused(step):
        parts.append(_("approved by %(name)s", name=step.approved_by))
    outcome = describe_outcome(step)
    if look != "ok" and not (outcome and look == "sent"):
        parts.append(describe_status(step))
    if outcome and look != "mocked":
        parts.append(outcome)
    elif look == "sent":
        parts.append(quote_answer(step, GLANCE_LENGTH * 2))
    if step.status == "running":
        parts.append(_progress_of(step))
    return join_parts(*parts, describe_duration(step))


def _is_only_paused(step: Step) -> bool:
    return step.approval is not None and step.approval.is_only_a_pause


def _glance_of(step: Step) -> str:
    """Returns the beginning of the arguments' values, without their names."""
    if is_proposal(step.server):  # its other arguments mean nothing to a person
        return fit_in_line(str(step.arguments.get("reason", "")), GLANCE_LENGTH)
    values: list[object] = []
    for value in step.arguments.values():
        if isinstance(value, list):
            values += value
        else:
            values.append(value)
    glance = ", ".join(" ".join(make_visible(as_plain_text(value)).split()) for value in values[:GLANCE_LENGTH])
    return _cut(glance, GLANCE_LENGTH)


def quote_answer(step: Step, length: int) -> str:
    return quote_text(step.result or "", length)


def _label_values(value: object, is_inner: bool = False) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_label_values(each, is_inner=True) for each in value)}]"
    if not isinstance(value, dict):
        return as_plain_text(value)
    fields = ", ".join(f"{label(name)}: {_label_values(each, is_inner=True)}" for name, each in value.items())
    return f"({fields})" if is_inner else fields


def word_reply(text: str) -> str:
    """Returns a tool's reply with an object as labelled values. Any other text stays as it is."""
    if len(text) <= MAX_PARSED:
        with suppress(ValueError, RecursionError):
            return _label_values(json.loads(text, parse_float=str, parse_int=str))
    return text


def quote_text(text: str, length: int) -> str:
    """Quotes the beginning of a reply."""
    line = fit_in_line(word_reply(text), length)
    return f"“{line}”" if line else ""


def fit_in_line(text: str, length: int) -> str:
    """Returns the beginning of a text as one line, with nothing invisible in it."""
    words = text.split(maxsplit=length)
    return _cut(make_visible(" ".join(words)[: length + 1]), length)


def _cut(line: str, length: int) -> str:
    if len(line) <= length:
        return line
    return line[: length - 1] + "…"


def describe_policies() -> dict[Policy, str]:
    return {"allow": _("Allow"), "ask": _("Ask first"), "deny": _("Deny"), "mock": _("Simulate")}


def format_time(time: datetime, seconds: bool = False) -> str:
    """Writes a date with its time, in the reader's zone."""
    return f"{time.astimezone(reader_zone.get()):%Y-%m-%d} {format_clock(time, seconds)}"


def _progress_of(step: Step) -> str:
    percent = "" if step.progress is None else f"{step.progress:.0%}"
    last_entry = step.log[-1] if step.log else ""
    line = make_visible(" ".join(last_entry.split()))
    return join_parts(percent, line[: GLANCE_LENGTH * 2])


def describe_status(step: Step) -> str:
    if look_of(step) == "sent":
        return _("sent")
    if step.status == "waiting" and step.question:
        return _("waiting for you")
    if step.status == "waiting" and _is_only_paused(step):
        return _("paused")
    if step.status == "denied" and step.decided_by and not step.approved_by:
        if step.approval and step.approval.withdrawn:
            return _("withdrawn by %(name)s", name=step.decided_by)
        if step.approval and step.approval.pause:
            return _("skipped by %(name)s", name=step.decided_by)
        return _("rejected by %(name)s", name=step.decided_by)
    return describe_statuses()[step.status]


def describe_statuses() -> dict[StepStatus, str]:
    return {
        "running": _("running"),
        "waiting": _("waiting for approval"),
        "ok": _("done"),
        "error": _("failed"),
        "denied": _("not allowed"),
        "mocked": _("simulated"),
        "cached": _("from the cache"),
        "cancelled": _("stopped"),
        "unknown": _("outcome unknown"),
    }


def describe_duration(step: Step) -> str:
    return "" if step.duration_ms is None else format_duration(step.duration_ms)


def format_duration(ms: int) -> str:
    if ms < 1000:
        return _("%(n)d ms", n=ms)
    return _("%(n).1f s", n=ms / 1000)


def describe_usage(usage: Usage) -> str:
    tokens = _("%(n)s tokens", n=f"{usage.input_tokens + usage.output_tokens:,}")
    if usage.cost is None:
        return tokens
    decimals = 2 if usage.cost >= 0.1 else 4
    return f"{tokens} · ${usage.cost:.{decimals}f}"


def describe_server_state(server: Server) -> str:
    if server.status != "up":
        return server.error or server.status
    if server.needs_credentials:
        return _("each user signs in")
    if len(server.tools) == 1:
        return _("1 tool")
    return _("%(n)d tools", n=len(server.tools))


def argument_fields_of(step: Step) -> list[tuple[str, str]]:
    values = [make_visible(as_plain_text(value)) for value in step.arguments.values()]
    return list(zip(names_of(step.arguments), values, strict=True))


def as_plain_text(value: object, indent: int | None = None) -> str:
    """Returns text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)
