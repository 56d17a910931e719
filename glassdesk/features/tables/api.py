"""These routes give a step's table to those who can read its chat, and to its owner the calls that it made."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import StringConstraints

from glassdesk.features.tables.selection import RowsPage, Selection
from glassdesk.features.tables.service import SheetFormat, Tables
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.downloads import file_response
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api/steps", tags=["files"])

_Filter = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,4}:", max_length=210)]


async def read_selection(
    offset: Offset = 0,
    limit: Limit = 50,
    sort: Annotated[int | None, Query(ge=0, description="A column's place, from 0")] = None,
    descending: bool = False,
    search: Annotated[str, Query(max_length=200)] = "",
    filter: Annotated[list[_Filter] | None, Query(max_length=20, description="PLACE:TEXT, such as 2:>100")] = None,
) -> Selection:
    pairs = [each.split(":", 1) for each in filter or ()]
    return Selection(offset, limit, sort, descending, search.strip(), [(int(place), text) for place, text in pairs])


WantedRows = Annotated[Selection, Depends(read_selection)]


@router.get("/{step_id}/rows")
async def read_rows(user: Caller, step_id: str, selection: WantedRows, tables: Service[Tables]) -> RowsPage:
    """Filters and sorts the step's whole table, and returns one page of it. Each cell is text."""
    return await tables.read_page(user, step_id, selection)


@router.get("/{step_id}/table", response_class=Response)
async def download_table(user: Caller, step_id: str, tables: Service[Tables], format: SheetFormat = "csv") -> Response:
    return file_response(await tables.download(user, step_id, format))


@router.get("/{step_id}/calls")
async def read_calls(user: Caller, step_id: str, selection: WantedRows, tables: Service[Tables]) -> RowsPage:
    """Returns a page of the reads that the step made from inside, as a table for people to read."""
    return await tables.read_calls(user, step_id, selection)
