"""Reading and exporting the audit log."""

import csv
import io
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, TypeAdapter

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.core.users import makers_in
from glassdesk.store.audit import calls, setup_log
from glassdesk.web.dependencies import App, admin
from glassdesk.web.shapes import Limit, Offset
from glassdesk.web.views.wording import plain

router = APIRouter(prefix="/api/audit", tags=["audit"], dependencies=[Depends(admin)])

BATCH = 1000
# Text that a spreadsheet would turn into another number or a date: 00123, 1E5, 1-2, or an id of over 15 digits.
_CONVERTED = re.compile(r"0[0-9]+|[0-9]{16,}|[0-9.]+[eE][-+]?[0-9]+|[0-9]+(?:[-/:][0-9]+)+")


class MakerReply(BaseModel):
    """An admin who made the token that was used, or set the password."""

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


async def _filter(
    user: str = "",
    server: str = "",
    tool: str = "",
    status: str = "",
    trace_id: str = "",
    since: str = "",
    until: str = "",
) -> calls.CallFilter:
    given = {"user": user, "server": server, "tool": tool, "status": status, "trace_id": trace_id}
    equal = {column: value.strip() for column, value in given.items() if value.strip()}
    return calls.CallFilter(equal, _time("since", since), _time("until", until))


async def _setup_filter(
    user: str = "", action: str = "", target: str = "", since: str = "", until: str = ""
) -> setup_log.SetupFilter:
    return setup_log.SetupFilter(
        user.strip(), action.strip(), target.strip(), _time("since", since), _time("until", until)
    )


def _time(name: str, text: str) -> datetime | None:
    if not text:
        return None
    with suppress(ValueError):
        if 1970 <= (time := TypeAdapter(datetime).validate_python(text)).year < 9999:
            return time.replace(tzinfo=time.tzinfo or UTC)
    raise Invalid(_("%(name)s: give a time from 1970 on, such as 2026-05-01T09:00:00Z.", name=name))


Which = Annotated[calls.CallFilter, Depends(_filter)]
WhichSetup = Annotated[setup_log.SetupFilter, Depends(_setup_filter)]


@router.get("")
async def read_audit(runtime: App, which: Which, limit: Limit = 100, offset: Offset = 0) -> list[Entry]:
    """Newest first. A call has entries for its intent, each approval and its outcome. A time without a zone is UTC."""
    return [Entry.model_validate(row) for row in await runtime.db.run(calls.listing, which, limit, offset)]


@router.get("/export", response_class=StreamingResponse)
async def export_audit(runtime: App, which: Which) -> StreamingResponse:
    """All that the filters find, as CSV."""
    return _export("audit.csv", Entry, lambda before: runtime.db.run(calls.listing, which, BATCH, before=before))


@router.get("/admin")
async def read_setup_changes(
    runtime: App, which: WhichSetup, limit: Limit = 100, offset: Offset = 0
) -> list[SetupEntry]:
    """Changes to the set-up, newest first, from the same signed chain."""
    return [SetupEntry.model_validate(each) for each in await runtime.db.run(setup_log.listing, which, limit, offset)]


@router.get("/admin/export", response_class=StreamingResponse)
async def export_setup_changes(runtime: App, which: WhichSetup) -> StreamingResponse:
    """All that the filters find, as CSV."""
    return _export(
        "set-up.csv", SetupEntry, lambda before: runtime.db.run(setup_log.listing, which, BATCH, before=before)
    )


def _export(
    name: str, shape: type[BaseModel], read: Callable[[int | None], Awaitable[Sequence[Any]]]
) -> StreamingResponse:
    """Streams the batches that `read` gives for the entries before an id."""

    async def content() -> AsyncIterator[str]:
        yield "\ufeff" + _as_csv([shape.model_fields])  # without the mark, Excel does not read UTF-8
        before = None
        while rows := await read(before):
            yield _as_csv(shape.model_validate(row).model_dump(mode="json").values() for row in rows)
            before = rows[-1].id

    download = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return StreamingResponse(content(), media_type="text/csv", headers=download)


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula, or converting it."""
    text = "" if value is None else plain(value)
    is_formula = text[:1].isspace() or text.startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if is_formula or _CONVERTED.fullmatch(text) else text
