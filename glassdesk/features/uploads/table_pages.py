"""Serves the page on which a user sees how a table was read, and corrects that."""

from typing import cast, get_args

from fastapi import APIRouter, Response
from sqlmodel import Session

from glassdesk.core.corrections import ColumnType, Preview, letters_of
from glassdesk.core.i18n import _
from glassdesk.features.uploads import correction_queries
from glassdesk.features.uploads.correction_queries import ShownTable
from glassdesk.features.uploads.corrections import Changes, Corrections
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, read_form, user_page
from glassdesk.web.staleness import SubmittedForm, unchanged

router = APIRouter(prefix="/files/tables", route_class=PageRoute)


def _state_of(shown: ShownTable) -> object:
    return shown.preview.reading.model_dump() if shown.preview else shown.upload.id


def _read_state(session: Session, sent: SubmittedForm) -> object:
    return _state_of(correction_queries.find_table(session, sent.user.id, sent["name"]))


@router.get("/{name}")
async def show_table(page: UserPage, name: str, corrections: Service[Corrections]) -> Response:
    return _show(page, await corrections.show(page.user, name))


@router.post("/{name}", dependencies=[unchanged(_read_state, user_page)])
async def correct_table(page: UserPage, name: str, corrections: Service[Corrections]) -> Response:
    fields = await read_form(page)
    before = await corrections.show(page.user, name)
    if fields.get("do") == "reset" or before.preview is None:
        await corrections.reset(page.user, name)
        return go_to("/files")
    after = await corrections.correct(page.user, name, _changes_in(fields, before.preview))
    done = _("It was read again. Rows before: %(old)d. Rows now: %(new)d.", old=before.table.rows, new=after.table.rows)
    return _show(page, after, done)


def _show(page: PageContext, shown: ShownTable, done: str = "") -> Response:
    preview = shown.preview
    letters = {}
    if preview:
        width = max((len(row.cells) for row in preview.rows), default=0)
        letters = {column: letters_of(column) for column in range(preview.first_column, preview.first_column + width)}
    return page.show(
        "file_table.html",
        done=done,
        upload=shown.upload,
        table=shown.table,
        preview=preview,
        letters=letters,
        found_types=dict(zip(shown.table.columns, shown.table.types, strict=True)),
        state=_state_of(shown),
    )


def _changes_in(fields: dict[str, str], preview: Preview) -> Changes:
    """Compares what the form says of each row and column with what the preview showed."""
    header, keep, leave_out = [], [], []
    for row in preview.rows:
        role = fields.get(f"row{row.number}", row.role)
        if role == "header":
            header.append(row.number)
        elif role == "data" and row.role in ("left_out", "doubtful"):
            keep.append(row.number)
        elif role == "left_out" and row.role in ("data", "doubtful"):
            leave_out.append(row.number)
    types: dict[str, ColumnType | None] = {}
    for column, name in preview.names.items():
        chosen = fields.get(f"column{column}")
        if chosen in get_args(ColumnType):
            types[name] = cast(ColumnType, chosen)
        elif chosen:
            types[name] = None
    has_new_header = header != [row.number for row in preview.rows if row.role == "header"]
    return Changes(header if has_new_header else None, fields.get("range", ""), types, keep, leave_out)
