"""A step or a server in words, the same in the chat and in the terminal."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from glassdesk.core.context import TOUR
from glassdesk.core.events import Sourced, Usage
from glassdesk.core.i18n import _
from glassdesk.core.steps import Origin, Step, StepStatus
from glassdesk.core.tools import Policy, label, title
from glassdesk.toolbox.server import Server
from glassdesk.web.views.card_values import names_of, visible

GLANCE_LENGTH = 40
# On a receipt: one argument, all of them, and the server's answer. The step has them whole.
VALUE_LENGTH, VALUES_LENGTH, ANSWER_LENGTH = 120, 600, 500
# A longer answer is quoted as it came.
MAX_PARSED = 20_000

Look = StepStatus | Literal["sent"]


def look_of(step: Step) -> Look:
    """A server may refuse a write in words, with no error. So such a call is only known to have been sent."""
    return "sent" if step.status == "ok" and step.may_have_written else step.status


def join_parts(*parts: str) -> str:
    """Joins the parts of a line with dots, and leaves out those that are empty."""
    return " · ".join(part for part in parts if part)


def headline(step: Step) -> str:
    """Such as "Inventory · Deduct stock · A001, 2 · approved by ana · 9 ms"."""
    parts = [
        title(step.server, step.tool),
        _glance(step),
        *(_("edited by %(name)s", name=name) for name in dict.fromkeys(step.editors.values())),
        step.approved_by and not _only_paused(step) and _("approved by %(name)s", name=step.approved_by),
        look_of(step) != "ok" and status_words(step),
        look_of(step) == "sent" and answer_words(step, GLANCE_LENGTH * 2),
        step.status == "running" and _latest_news(step),
        duration(step),
    ]
    return " · ".join(part for part in parts if part)


def _only_paused(step: Step) -> bool:
    return step.approval is not None and step.approval.is_only_a_pause


def _glance(step: Step) -> str:
    values = [each for value in step.arguments.values() for each in (value if isinstance(value, list) else [value])]
    glance = ", ".join(" ".join(visible(plain(value)).split()) for value in values[:GLANCE_LENGTH])
    return glance if len(glance) <= GLANCE_LENGTH else glance[: GLANCE_LENGTH - 1] + "…"


def receipt(steps: Sequence[Step]) -> list[tuple[str, Step | None]]:
    """Says what a run wrote or simulated, from its steps alone: each line with its step."""
    lines: list[tuple[str, Step | None]] = []
    if not any(step.may_have_written for step in steps):
        lines.append((_("Nothing was changed."), None))
    return lines + [(_receipt_line(step), step) for step in steps if step.may_have_written or step.status == "mocked"]


def _receipt_line(step: Step) -> str:
    call = title(step.server, step.tool)
    if step.arguments:
        named = zip(names_of(step.arguments), step.arguments.values(), strict=True)
        values = [f"{name}: {_in_a_line(plain(value), VALUE_LENGTH)}" for name, value in named]
        call += f" ({_in_a_line(', '.join(values), VALUES_LENGTH)})"
    if step.status == "mocked":
        return _("Only simulated: %(call)s", call=call)
    if step.status != "ok":
        return _("May have changed: %(call)s", call=call)
    if answer := answer_words(step, ANSWER_LENGTH):
        return _("Sent: %(call)s. The server answered: %(answer)s", call=call, answer=answer)
    return _("Sent: %(call)s", call=call)


def answer_words(step: Step, length: int) -> str:
    """Quotes the beginning of what the tool answered, with an object as labelled values."""
    text = step.result or ""
    if len(text) <= MAX_PARSED:
        with suppress(ValueError, RecursionError):
            text = _labelled(json.loads(text, parse_float=str, parse_int=str))
    line = _in_a_line(text, length)
    return f"“{line}”" if line else ""


def _labelled(value: object, is_inner: bool = False) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_labelled(each, True) for each in value)}]"
    if not isinstance(value, dict):
        return plain(value)
    fields = ", ".join(f"{label(name)}: {_labelled(each, True)}" for name, each in value.items())
    return f"({fields})" if is_inner else fields


def _in_a_line(text: str, length: int) -> str:
    words = text.split(maxsplit=length)
    line = visible(" ".join(words)[: length + 1])
    return line if len(line) <= length else line[: length - 1] + "…"


def not_undone(changes: Sequence[Step]) -> str:
    calls = dict.fromkeys(title(step.server, step.tool) for step in changes)
    return _("Editing does not undo what was done before: %(steps)s.", steps=", ".join(calls))


def not_found(figures: Sequence[Sourced]) -> str:
    texts = list(dict.fromkeys(figure.text for figure in figures if figure.source is None))
    return (
        _("Not found in the results: %(figures)s", figures=" · ".join(texts[:20] + ["…"] * (len(texts) > 20)))
        if texts
        else ""
    )


def origin_words(step: Step, requester: str = "") -> list[tuple[str, str]]:
    """For each argument, where it came from, and whether that is "sure" or "doubtful". Name another's `requester`."""

    def words(origin: Origin | None) -> tuple[str, str]:
        if origin is None:
            return "", "sure"
        if origin.note:
            return origin.note, "doubtful"
        if origin.source is None:
            return _("nowhere in this conversation"), "doubtful"
        if origin.source == "user":
            return _("from %(name)s's message", name=requester) if requester else _("from your message"), "sure"
        if origin.source in ("routine", TOUR):
            return _("from the tour") if origin.source == TOUR else _("as saved in the routine"), "sure"
        if origin.source == "edit":
            return _("edited by %(name)s", name=origin.title), "sure"
        if origin.untrusted:
            return _("from %(step)s, an untrusted source", step=origin.title), "doubtful"
        return _("from %(step)s", step=origin.title), "sure"

    return [words(step.approval.origins.get(name) if step.approval else None) for name in step.arguments]


def policy_words() -> dict[Policy, str]:
    return {"allow": _("Allow"), "ask": _("Ask first"), "deny": _("Deny"), "mock": _("Simulate")}


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _latest_news(step: Step) -> str:
    percent = "" if step.progress is None else f"{step.progress:.0%}"
    return " · ".join(filter(None, [percent, visible(" ".join("".join(step.log[-1:]).split()))[: GLANCE_LENGTH * 2]]))


def status_words(step: Step) -> str:
    if look_of(step) == "sent":
        return _("sent")
    if step.status == "waiting" and step.question:
        return _("waiting for you")
    if step.status == "waiting" and _only_paused(step):
        return _("paused")
    if step.status == "denied" and step.decided_by and not step.approved_by:
        name, was_paused = step.decided_by, step.approval and step.approval.pause
        return _("skipped by %(name)s", name=name) if was_paused else _("rejected by %(name)s", name=name)
    return statuses()[step.status]


def statuses() -> dict[StepStatus, str]:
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


def duration(step: Step) -> str:
    return "" if step.duration_ms is None else lasting(step.duration_ms)


def lasting(ms: int) -> str:
    return _("%(n)d ms", n=ms) if ms < 1000 else _("%(n).1f s", n=ms / 1000)


def usage_words(usage: Usage) -> str:
    tokens = _("%(n)s tokens", n=f"{usage.input_tokens + usage.output_tokens:,}")
    return tokens if usage.cost is None else f"{tokens} · ${usage.cost:.{2 if usage.cost >= 0.1 else 4}f}"


def server_state(server: Server) -> str:
    if server.status != "up":
        return server.error or server.status
    if server.needs_credentials:
        return _("each user signs in")
    return _("1 tool") if len(server.tools) == 1 else _("%(n)d tools", n=len(server.tools))


def argument_fields(step: Step) -> list[tuple[str, str]]:
    values = [visible(plain(value)) for value in step.arguments.values()]
    return list(zip(names_of(step.arguments), values, strict=True))


def plain(value: object, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)
