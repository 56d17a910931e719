"""A step or a server in words, the same in the chat and in the terminal."""

import json
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime

from glassdesk.core.context import TOUR
from glassdesk.core.events import Sourced, Usage
from glassdesk.core.i18n import _
from glassdesk.core.steps import Origin, Step, StepStatus
from glassdesk.core.tools import Policy, label, title
from glassdesk.toolbox.server import Server

GLANCE_LENGTH = 40


def headline(step: Step) -> str:
    """Such as "Inventory · Deduct stock · A001, 2 · approved by ana · 9 ms"."""
    parts = [
        title(step.server, step.tool),
        _glance(step),
        *(_("edited by %(name)s", name=name) for name in dict.fromkeys(step.editors.values())),
        step.approved_by and not _only_paused(step) and _("approved by %(name)s", name=step.approved_by),
        step.status != "ok" and status_words(step),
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
    """What a run changed, from its steps alone: each line with its step."""

    def line(step: Step) -> str:
        call = title(step.server, step.tool) + (f" ({_glance(step)})" if step.arguments else "")
        if step.status == "mocked":
            return _("Only simulated: %(call)s", call=call)
        return _("Changed: %(call)s", call=call) if step.status == "ok" else _("May have changed: %(call)s", call=call)

    listed = [(line(step), step) for step in steps if step.may_have_written or step.status == "mocked"]
    return [*listed] if any(step.may_have_written for step in steps) else [(_("Nothing was changed."), None), *listed]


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
    return [(visible(label(name)), visible(plain(value))) for name, value in step.arguments.items()]


def plain(value: object, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def visible(text: str) -> str:
    """Spells out what would hide or reorder text, so that a person approves what is really sent."""

    def spelt(found: re.Match[str]) -> str:
        return ascii(found[0])[1:-1] if unicodedata.category(found[0]) in ("Cc", "Cf") else found[0]

    return re.sub(r"[^\n\t -~\u200c\u200d]", spelt, text)
