"""These routes list change sets and their rows, and propose, undo or retry one."""

from typing import Annotated

from fastapi import APIRouter, Query

from glassdesk.core.changes import RowFlag, RowStatus
from glassdesk.features.changes.service import Changes
from glassdesk.features.changes.shapes import ChangeSet, ChosenRows, NewChange, Row, RowFilter
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import Sessions
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api/changes", tags=["changes"])


@router.get("")
async def list_changes(
    changes: Service[Changes], user: Caller, run_id: str | None = None, limit: Limit = 100, offset: Offset = 0
) -> list[ChangeSet]:
    """Lists the caller's change sets, newest first."""
    return await changes.list_owned(user, run_id, limit, offset)


@router.post("")
async def propose_change(
    body: NewChange, changes: Service[Changes], sessions: Service[Sessions], user: Caller
) -> RunReport:
    """Proposes one call for each row of a table, and replies once that waits for approval or has ended."""
    run = await changes.propose(user, caller="api", **body.model_dump())
    await run.settled()
    return await sessions.report(user, run.id)


@router.get("/{change_id}")
async def get_change(change_id: str, changes: Service[Changes], user: Caller) -> ChangeSet:
    """Returns a change set to its owner, or to one who may decide some of its rows."""
    return await changes.get(user, change_id)


@router.get("/{change_id}/rows")
async def list_change_rows(
    change_id: str,
    changes: Service[Changes],
    user: Caller,
    status: RowStatus | None = None,
    flag: RowFlag | None = None,
    search: Annotated[str, Query(max_length=200)] = "",
    limit: Limit = 100,
    offset: Offset = 0,
) -> list[Row]:
    """Lists the rows in their order. A second approver gets only their own group's."""
    return await changes.list_rows(user, change_id, RowFilter(status=status, flag=flag, search=search), limit, offset)


@router.post("/{change_id}/undo")
async def undo_change(
    change_id: str, changes: Service[Changes], sessions: Service[Sessions], user: Caller, body: ChosenRows | None = None
) -> RunReport:
    """Proposes the old values of all rows, or of the chosen ones. The run waits for approval."""
    run = await changes.undo(user, change_id, body.rows if body else None, caller="api")
    return await sessions.report(user, run.id)


@router.post("/{change_id}/retry")
async def retry_change(
    change_id: str, changes: Service[Changes], sessions: Service[Sessions], user: Caller, body: ChosenRows | None = None
) -> RunReport:
    """Proposes the rows that were left as a new change set. The run waits for approval."""
    run = await changes.retry(user, change_id, body.rows if body else None, caller="api")
    return await sessions.report(user, run.id)
