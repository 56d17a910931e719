"""Lets admins read and export the audit log over the API."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, TypeAdapter

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.time_zones import reader_zone
from glassdesk.core.tools import Arguments
from glassdesk.core.users import makers_in
from glassdesk.features.audit.csv_export import stream_csv
from glassdesk.features.audit.filters import CallFilter, SetupFilter
from glassdesk.features.audit.service import AuditLog
from glassdesk.web.dependencies import Service, admin
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api/audit", tags=["audit"], dependencies=[Depends(admin)])

EXPORT_BATCH = 1000


class MakerReply(BaseModel):
    """A maker is an admin who made the token that was used, or set the password."""

    name: str
    means: str


Makers = Annotated[list[MakerReply], BeforeValidator(lambda stored: [each._asdict() for each in makers_in(stored)])]


class SetupEntry(BaseModel, from_attributes=True):
    id: int
    at: datetime
    user: str
    action: str
    target: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    caller: str
    makers: Makers


class Entry(BaseModel, from_attributes=True):
    id: int
    time: datetime
    phase: str
    user: str
    caller: str
    server: str
    tool: str
    arguments: Arguments
    decision: str | None
    rule: str | None
    approved_by: str | None
    decided_by: str | None
    decided_at: datetime | None
    status: str
    result: str | None
    duration_ms: int | None
    run_id: str
    step_id: str
    trace_id: str
    makers: Makers
    decider_makers: Makers
    # The outcome of a write has its change set's `id`, its `row` and `status`, and its record `before` and `after`.
    change: dict[str, Any] | None
    # It is `change.check` if the call reads a write's record, `request.withdraw` if it was withdrawn, or else null.
    action: str | None


async def _read_call_filter(
    user: str = "",
    server: str = "",
    tool: str = "",
    status: str = "",
    trace_id: str = "",
    since: str = "",
    until: str = "",
    arguments: Annotated[str, Query(max_length=1000)] = "",
) -> CallFilter:
    given = {"user": user, "server": server, "tool": tool, "status": status, "trace_id": trace_id}
    equal = {column: value.strip() for column, value in given.items() if value.strip()}
    return CallFilter(equal, _parse_time("since", since), _parse_time("until", until), arguments.strip())


async def _read_setup_filter(
    user: str = "", action: str = "", target: str = "", since: str = "", until: str = ""
) -> SetupFilter:
    return SetupFilter(
        user.strip(), action.strip(), target.strip(), _parse_time("since", since), _parse_time("until", until)
    )


def _parse_time(name: str, text: str) -> datetime | None:
    if not text:
        return None
    with suppress(ValueError):
        time = TypeAdapter(datetime).validate_python(text)
        if 1970 <= time.year < 9999:
            return time.replace(tzinfo=time.tzinfo or reader_zone.get())
    raise Invalid(_("%(name)s: give a time from 1970 on, such as 2026-05-01T09:00:00Z.", name=name))


CallFilterQuery = Annotated[CallFilter, Depends(_read_call_filter)]
SetupFilterQuery = Annotated[SetupFilter, Depends(_read_setup_filter)]


@router.get("")
async def read_audit(
    audit: Service[AuditLog], filters: CallFilterQuery, limit: Limit = 100, offset: Offset = 0
) -> list[Entry]:
    """Lists the entries of tool calls, newest first.

    A call has entries for its intent, each approval and its outcome. A time without a zone is read as UTC.
    """
    return [Entry.model_validate(row) for row in await audit.list_call_entries(filters, limit, offset)]


@router.get("/export", response_class=StreamingResponse)
async def export_audit(audit: Service[AuditLog], filters: CallFilterQuery) -> StreamingResponse:
    """Exports all entries of tool calls that the filters find, as CSV."""
    return stream_csv("audit.csv", Entry, lambda before: audit.list_call_entries(filters, EXPORT_BATCH, before=before))


@router.get("/admin")
async def read_setup_changes(
    audit: Service[AuditLog], filters: SetupFilterQuery, limit: Limit = 100, offset: Offset = 0
) -> list[SetupEntry]:
    """Lists changes to the set-up, newest first. They are part of the same signed chain as the calls."""
    return [SetupEntry.model_validate(entry) for entry in await audit.list_setup_changes(filters, limit, offset)]


@router.get("/admin/export", response_class=StreamingResponse)
async def export_setup_changes(audit: Service[AuditLog], filters: SetupFilterQuery) -> StreamingResponse:
    """Exports all changes to the set-up that the filters find, as CSV."""
    return stream_csv(
        "set-up.csv", SetupEntry, lambda before: audit.list_setup_changes(filters, EXPORT_BATCH, before=before)
    )
