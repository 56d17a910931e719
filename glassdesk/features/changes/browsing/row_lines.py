"""Words one row of a change set: its record, each field's present and requested value, and what is amiss with it."""

from dataclasses import dataclass
from typing import Any

from glassdesk.core.changes import RowStatus
from glassdesk.core.i18n import _
from glassdesk.features.changes.browsing.service import OpenedChange, list_attachments
from glassdesk.features.changes.readers.sums import find_sign
from glassdesk.features.changes.readers.values import as_decimal, is_empty
from glassdesk.features.changes.shapes import FieldView, Row
from glassdesk.web.views.card_values import make_visible, names_of
from glassdesk.web.views.changes import describe_row_statuses
from glassdesk.web.views.wording import as_plain_text, fit_in_line, quote_text

# A longer value gets the whole width of the card.
SHORT_LENGTH = 28
RESULT_LENGTH = 400
MAX_PADDED_DECIMALS = 6

# On the Changes page, these rows can be chosen for an undo or for another try.
# Their results are the server's own words.
_ANSWERED: tuple[RowStatus, ...] = ("unconfirmed", "sent", "failed")


@dataclass(frozen=True)
class FieldLine:
    record: str  # its name, where the fields of another record begin in a row that has several
    label: str
    is_read: bool
    now: Any
    requested: Any
    has_arrow: bool
    difference: str
    is_long: bool
    remark: str
    result: Any = None  # what an applied row has made of the field: the sum, if it adds


@dataclass(frozen=True)
class RowLine:
    number: int
    name: str
    status: RowStatus
    status_words: str
    stands_out: bool
    marks: list[str]
    notes: list[str]
    fields: list[FieldLine]
    unasked: list[str]
    moved: list[str]
    arguments: dict[str, Any]
    attachments: list[str]
    may_open_files: bool
    approvers: str
    is_read: bool
    is_unread: bool  # it has a reader, which did not give its record
    present: dict[str, Any] | None  # the whole record, which only the owner sees


def describe_row_line(row: Row, opened: OpenedChange) -> RowLine:
    statuses = describe_row_statuses(opened.is_in_outbox)
    return RowLine(
        number=row.number,
        name=make_visible(row.name) or _("Row %(n)d", n=row.number),
        status=row.status,
        status_words=statuses[row.status],
        stands_out="stands_out" in row.flags,
        marks=_list_marks(row, opened),
        notes=_list_notes(row),
        fields=_describe_fields(row, opened.change.tool),
        unasked=describe_unasked(row),
        moved=describe_moved(row),
        arguments=row.arguments,
        attachments=list_attachments(row, opened),
        may_open_files=opened.may_open_files_of(row),
        approvers=row.approvers,
        is_read=row.before is not None,
        is_unread="is_unread" in row.flags,
        present=row.before if opened.is_own else None,
    )


def describe_unasked(row: Row) -> list[str]:
    return [
        _(
            "%(field)s changed unasked, from %(before)s to %(after)s.",
            field=make_visible(each.label),
            before=_in_brief(each.before),
            after=_in_brief(each.after),
        )
        for each in row.unasked
    ]


def describe_moved(row: Row) -> list[str]:
    return [f"{make_visible(each.label)} {_in_brief(each.before)} → {_in_brief(each.after)}" for each in row.moved]


def describe_difference(field: FieldView, tool: str) -> str:
    """Says by how many percent the requested amount differs, or returns an empty text if that has no meaning."""
    if find_sign(tool):  # an amount that is added is no new value to compare the old one with
        return ""
    old = as_decimal(field.now)
    new = as_decimal(field.requested)
    if not old or new is None or new == old:
        return ""
    percent = 100 * (new - old) / abs(old)
    sign = "+" if percent > 0 else "−"
    if abs(percent) < 1:
        return f"{sign}{abs(percent):.1g}%"
    return f"{sign}{abs(percent):,.0f}%"


def _list_marks(row: Row, opened: OpenedChange) -> list[str]:
    words = {
        "stands_out": _("stands out"),
        "shares_record": _("same record as another row"),
        "has_empty_cell": _("empty cell"),
        "is_unread": _("record not read"),
    }
    marks = [words[flag] for flag in row.flags if flag in words]
    if row.status == "planned" and row.approvers and opened.is_own:
        marks.append(_("needs approval by %(group)s", group=row.approvers))
    return marks


def _list_notes(row: Row) -> list[str]:
    if row.status == "planned":
        return [make_visible(warning) for warning in row.warnings]
    if not row.result or row.status in ("applied", "unchanged"):
        return []
    if row.status in _ANSWERED:
        return [_("The server answered: %(answer)s", answer=quote_text(row.result, RESULT_LENGTH))]
    return [fit_in_line(row.result, RESULT_LENGTH)]


def _describe_fields(row: Row, tool: str) -> list[FieldLine]:
    """Describes the fields that the row sets. If it names no record, those are all its arguments."""
    if not row.fields:
        named = zip(names_of(row.arguments), row.arguments.values(), strict=True)
        return [FieldLine("", name, False, None, value, False, "", _is_long(value), "") for name, value in named]
    lines = []
    last_record = ""
    for field in row.fields:
        is_read = field.is_read and row.before is not None
        now, requested = _align_decimals(field.now, field.requested)
        lines.append(
            FieldLine(
                record="" if field.record == last_record else make_visible(field.record),
                label=make_visible(field.label),
                is_read=is_read,
                now=now,
                requested=requested,
                has_arrow=is_read and field.is_proved and not field.is_same and row.status in ("planned", "applied"),
                difference=describe_difference(field, tool) if is_read else "",
                is_long=_is_long(now) or _is_long(requested),
                remark=_remark_on(field, row),
                result=field.after if find_sign(tool) else requested,
            )
        )
        last_record = field.record
    return lines


def _remark_on(field: FieldView, row: Row) -> str:
    """Says what a later read has found, if that is not what the row expected."""
    if row.status == "stale" and field.found is not None and field.found != field.now:
        return _("Changed meanwhile to %(value)s.", value=_in_brief(field.found))
    if row.status == "unconfirmed" and field.is_read and row.after is not None:
        return _("Read back as %(value)s.", value=_in_brief(field.after))
    return ""


def _align_decimals(*values: Any) -> tuple[Any, ...]:
    """Gives numbers the same count of decimals, as 74.60 beside 71.09. It only ever adds zeros."""
    numbers = [number for number in map(as_decimal, values) if number is not None]
    if len(numbers) < len(values) or all(isinstance(value, str) for value in values):
        return values
    exponents = [number.as_tuple().exponent for number in numbers]
    if not all(isinstance(exponent, int) and -MAX_PADDED_DECIMALS <= exponent <= 0 for exponent in exponents):
        return values
    decimals = -min(map(int, exponents))
    return tuple(f"{number:.{decimals}f}" for number in numbers)


def _is_long(value: Any) -> bool:
    text = as_plain_text(value)
    return isinstance(value, dict) or len(text) > SHORT_LENGTH or "\n" in text


def _in_brief(value: Any) -> str:
    if is_empty(value):
        return _("(empty)")
    return fit_in_line(as_plain_text(value), RESULT_LENGTH)
