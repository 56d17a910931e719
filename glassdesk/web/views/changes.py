"""Words the outcomes of a change set's rows, and what a step alone tells of its set."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from glassdesk.agent.aliases import guess_tool
from glassdesk.core.changes import RowStatus, is_proposal
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import title

MAILER = ("mailer", "send_mail")
MAX_ROW_NUMBERS = 50_000
MAX_DIGITS = 9


def describe_row_statuses(is_in_outbox: bool) -> dict[RowStatus, str]:
    """Names each status. Only a row that was read back is said to have changed."""
    return {
        "planned": _("Planned"),
        "applied": _("Changed"),
        "sent": _("In the outbox, not sent") if is_in_outbox else _("Sent"),
        "undone": _("Undone"),
        "unchanged": _("Already so"),
        "skipped": _("Left out"),
        "denied": _("Refused"),
        "stale": _("Stale, not sent"),
        "unconfirmed": _("Not confirmed"),
        "failed": _("Failed"),
        "unknown": _("Outcome unknown"),
    }


def describe_counts(counts: Mapping[RowStatus, int], is_in_outbox: bool = False) -> dict[str, str]:
    """Words the count of each status that some row has, in the order in which they are read.

    Without a mail server, the mailer takes a letter with no error and keeps it in the outbox.
    """

    def count(status: RowStatus) -> str:
        return f"{counts.get(status, 0):,}"

    words = {
        "applied": _("Changed %(n)s", n=count("applied")),
        "sent": _("Sent %(n)s", n=count("sent")),
        "planned": _("%(n)s to change", n=count("planned")),
        "undone": _("%(n)s undone", n=count("undone")),
        "unchanged": _("%(n)s already so", n=count("unchanged")),
        "skipped": _("%(n)s left out", n=count("skipped")),
        "denied": _("%(n)s refused", n=count("denied")),
        "stale": _("%(n)s stale, not sent", n=count("stale")),
        "unconfirmed": _("%(n)s not confirmed", n=count("unconfirmed")),
        "failed": _("%(n)s failed", n=count("failed")),
        "unknown": _("%(n)s with an unknown outcome", n=count("unknown")),
    }
    if is_in_outbox:
        words["sent"] = _("%(n)s in the outbox, not sent", n=count("sent"))
    return {status: text for status, text in words.items() if status in counts}


def report_of(step: Step) -> dict[str, Any]:
    """Returns what a proposal has reported of its set. One that broke off has its counts behind the cause."""
    if not is_proposal(step.server):
        return {}
    text = step.result or ""
    for start in (0, text.rfind('{"counts"')):
        with suppress(ValueError):
            report = json.loads(text[start:])
            if isinstance(report, dict) and isinstance(report.get("counts"), dict):
                return report
    return {}


def title_of(step: Step) -> str:
    """Names a step's tool. For a proposal, that is the write that its rows call, where the step tells it."""
    if is_proposal(step.server):
        name = report_of(step).get("tool") or step.arguments.get("tool")
        server, tool = guess_tool(str(name))
        if server:
            return title(server, tool)
    return title(step.server, step.tool)


def describe_outcome(step: Step) -> str:
    """Counts a proposal's rows by their outcome. It is empty until the step has reported them."""
    report = report_of(step)
    is_in_outbox = guess_tool(str(report.get("tool"))) == MAILER and not step.may_have_written
    return " · ".join(describe_counts(report.get("counts", {}), is_in_outbox).values())


def describe_part(change_id: str, part: str, approval_id: str = "") -> dict[str, str]:
    """Returns the attributes of a `<gd-change>` element, which public/changes.js explains."""
    return {
        "data-id": change_id,
        "data-part": part,
        "data-approval": approval_id,
        "data-loading": _("Loading…"),
        "data-failed": _("The rows could not be loaded."),
        "data-retry": _("Try again"),
    }


def read_row_numbers(text: str) -> list[int]:
    """Reads the numbers that public/changes.js has put into a form, with commas between them."""
    parts = text.split(",") if text else []
    if len(parts) > MAX_ROW_NUMBERS or not all(part.isdecimal() and len(part) <= MAX_DIGITS for part in parts):
        raise Invalid(_("The choice of rows could not be read: reload the page, and try again."))
    return [int(part) for part in parts]
