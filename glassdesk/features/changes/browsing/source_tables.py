"""Finds the table that a user wants to apply as changes: a step's, or an upload's."""

from dataclasses import dataclass

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import table_name, title
from glassdesk.core.uploads import Table
from glassdesk.core.users import User
from glassdesk.features.changes.browsing import queries
from glassdesk.features.tables import queries as table_queries
from glassdesk.features.tables.selection import Selection
from glassdesk.features.tables.service import Tables
from glassdesk.store import files
from glassdesk.store.db.database import Database


@dataclass(frozen=True)
class SourceTable:
    name: str  # as `changes.propose` takes it
    title: str
    row_count: int
    first_row: dict[str, str]  # it has every column
    is_complete: bool = True
    thread_id: str | None = None


@dataclass(frozen=True)
class SourceTables:
    db: Database
    tables: Tables

    async def get_of_step(self, user: User, step_id: str) -> SourceTable:
        step = await self.db.run(table_queries.get_owned_step, user.id, step_id)
        page = await self.tables.read_page(user, step_id, Selection(limit=1))
        first_row = _pair_up(page.columns, page.rows[0] if page.rows else [])
        thread_id = await self.db.run(queries.find_thread_id, step.run_id)
        name = step.table or table_name(step.id)
        return SourceTable(name, title(step.server, step.tool), page.total, first_row, step.complete, thread_id)

    async def get_of_upload(self, user: User, name: str) -> SourceTable:
        for upload in await self.db.run(files.list_uploads, user.id):
            for table in map(Table.model_validate, upload.tables):
                if table.name == name:
                    first_row = _pair_up(table.columns, [cell or "" for cell in table.example])
                    return SourceTable(name, upload.name, table.rows, first_row)
        raise NotFound(_("There is no such table."))


def _pair_up(columns: list[str], cells: list[str]) -> dict[str, str]:
    return dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
