"""Words a change set as a whole: its counts, whether it can be undone, and what its button will do."""

from dataclasses import dataclass

from glassdesk.core.changes import CHANGES, LEFT, UNDOABLE, RowFlag
from glassdesk.core.i18n import _
from glassdesk.core.tools import title
from glassdesk.features.changes.browsing.service import OpenedChange
from glassdesk.features.changes.shapes import ChangeSet
from glassdesk.web.views.card_values import make_visible
from glassdesk.web.views.changes import MAILER, describe_counts
from glassdesk.web.views.wording import fit_in_line, join_parts

WORDS_LENGTH = 2000


@dataclass(frozen=True)
class Summary:
    title: str
    is_mail: bool
    words: str  # the requester's message, for a second approver
    outcome: str
    # Each has a status or a flag to filter by, and the words that count it.
    filters: list[tuple[str, str]]
    undo: str
    may_undo: bool
    may_retry: bool


def summarise(change: ChangeSet, is_own: bool, is_in_outbox: bool) -> Summary:
    is_mail = (change.server, change.tool) == MAILER
    counts = describe_counts(change.counts, is_in_outbox)
    if is_mail and "planned" in counts:
        counts["planned"] = _("%(n)s to send", n=f"{change.counts['planned']:,}")
    outcome = join_parts(*counts.values())
    if change.simulated and change.state == "ended":
        outcome = _("Only simulated: %(call)s", call=_("Rows: %(n)s", n=f"{change.row_count:,}"))
    is_over = is_own and change.state == "ended" and not change.simulated
    left = sum(change.counts.get(status, 0) for status in LEFT) - change.flags.get("has_empty_cell", 0)
    return Summary(
        title=make_visible(title(change.server, change.tool)),
        is_mail=is_mail,
        words="" if is_own else _quote_words(change),
        outcome=outcome,
        filters=[*counts.items(), *_describe_flags(change).items()],
        undo=_describe_outlook(change),
        may_undo=is_over and not is_mail and any(status in change.counts for status in UNDOABLE),
        may_retry=is_over and change.kind != "undo" and left > 0,
    )


def describe_decision(opened: OpenedChange, summary: Summary) -> dict[str, object]:
    """Returns what public/changes.js needs to keep the card's button true while rows are ticked and unticked."""
    change = opened.change
    sending = sum(count for group, count in change.approvers.items() if group in opened.sending_groups)
    others = sum(change.approvers.values()) - sending if opened.is_own else 0
    if change.pause:
        button = _("Go on with %(n)s", n="{n}")
    elif change.kind == "undo":
        button = _("Undo %(n)s", n="{n}")
    elif summary.is_mail:
        button = _("Send %(n)s", n="{n}")
    else:
        button = _("Apply %(n)s", n="{n}")
    return {
        "sending": sending,
        "others": others,
        "button": button,
        "unticked": _("Unticked, and left out: %(n)s.", n="{n}"),
        "further": _("Further rows that then wait for a second approver: %(n)s.", n="{n}"),
    }


def _describe_flags(change: ChangeSet) -> dict[RowFlag, str]:
    def count(flag: RowFlag) -> str:
        return f"{change.flags.get(flag, 0):,}"

    words: dict[RowFlag, str] = {
        "stands_out": _("%(n)s standing out", n=count("stands_out")),
        "shares_record": _("%(n)s sharing a record", n=count("shares_record")),
        "has_empty_cell": _("%(n)s with an empty cell", n=count("has_empty_cell")),
        "is_unread": _("%(n)s not read", n=count("is_unread")),
        "changed_unasked": _("%(n)s with unasked changes", n=count("changed_unasked")),
    }
    return {flag: text for flag, text in words.items() if flag in change.flags}


def _describe_outlook(change: ChangeSet) -> str:
    return {
        "yes": _("Can be undone afterwards."),
        "partly": _("Can be undone only in part."),
        "unknown": _("Whether this can be undone is not yet known."),
        "no": _("Cannot be undone."),
    }[change.undo]


def _quote_words(change: ChangeSet) -> str:
    """Returns what the requester wrote. A run that began with a button has a title or the reason in that place."""
    stand_ins = (title(CHANGES, "propose"), title(change.server, change.tool), change.reason)
    if change.kind in ("undo", "retry") or change.words in stand_ins:
        return ""
    return fit_in_line(change.words, WORDS_LENGTH)
