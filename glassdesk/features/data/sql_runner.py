"""Runs a user's query over their uploads, their steps' tables and their databases. The work is done by jobs/sql.py."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from glassdesk.core.builtin_servers import DATA
from glassdesk.core.doubts import as_doubts_field
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Table
from glassdesk.core.users import User
from glassdesk.features.data import queries
from glassdesk.features.data.service import Databases
from glassdesk.features.data.step_tables import find_named_steps, write_table
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.features.uploads.descriptions import doubts_on
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.sql import names_in
from glassdesk.toolbox.jobs.runner import JobRunner, temporary_folder

SQL_JOB = "glassdesk.features.data.jobs.sql"
QUERY_SECONDS = 30
# An error about an unknown table lists so many of the user's own.
MAX_SUGGESTED_TABLES = 30


@dataclass(frozen=True)
class QueryOutput:
    # The rows are in the format of core/rows.py.
    rows: bytes
    # This is what a result must say of doubts, masks and filters.
    notes: dict[str, str]
    # The query read the tables of these steps.
    sources: list[StepRow]

    @property
    def doubts(self) -> list[str]:
        return self.notes.get("doubts", "").splitlines()


@dataclass(frozen=True)
class SqlRunner:
    db: Database
    jobs: JobRunner
    databases: Databases

    async def list_uploaded_tables(self, user: User) -> list[Table]:
        """Lists the tables of the user's uploads, newest first."""
        return [each.table for each in await self.db.run(uploads_queries.tables_of, user.id)]

    async def list_steps_with_tables(self, thread_id: str) -> list[StepRow]:
        """Lists the chat's steps that have a table, newest first."""
        return await self.db.run(queries.list_steps_with_tables, thread_id)

    async def run(self, user: User, sql: str, thread_id: str = "") -> QueryOutput:
        """Runs one SELECT. It is given only the tables and databases whose names it mentions."""
        names = await asyncio.to_thread(names_in, sql)
        if names.asks_for_tables:
            raise Invalid(_("A query sees only the tables that it names: use list_tables."))
        uploaded = await self.db.run(uploads_queries.tables_of, user.id)
        granted = await self.databases.list_granted(user)
        used = [each for each in uploaded if each.table.name in names.mentioned]
        parts = [await self.db.run(uploads_queries.read_part, each.upload_id, each.place) for each in used]
        masker = await self.db.run(masks.get_masker)
        tables = [each.table for each in uploaded]
        sources = await find_named_steps(self.db, user.id, names.mentioned - {table.name for table in tables})
        try:
            async with temporary_folder() as folder:
                done = await self.jobs.run(
                    user.id,
                    SQL_JOB,
                    QUERY_SECONDS,
                    {f"{place}.parquet": part for place, part in enumerate(parts)},
                    sql=sql,
                    uploads=[each.table.name for each in used],
                    databases={name: asdict(source) for name, source in granted.items() if name in names.mentioned},
                    masker=masker.dump(),
                    mask_key=self.db.vault.sign(["masked cells", user.id]),
                    results=[await write_table(self.db, user.id, step, folder) for step in sources],
                    # A query's own table has masks that group well, or else a doubt to pass on.
                    masked_by_cell=[step.table for step in sources if (step.server, step.tool) != (DATA, "query")],
                    takes_all_columns=names.takes_all_columns,
                    filters=await asyncio.to_thread(_find_filters, sql),
                )
        except Invalid as error:
            if str(error).startswith("Catalog Error: Table"):
                in_chat = [step.table or "" for step in await self.list_steps_with_tables(thread_id)]
                raise _suggest_tables(error, [*in_chat, *(table.name for table in tables)], granted) from None
            raise
        doubts = doubts_on(tables, names, masker) + done.value.get("doubts", "").splitlines()
        return QueryOutput(done.files["rows"], done.value | as_doubts_field(doubts), sources)


def _find_filters(sql: str) -> Sequence[object]:
    from glassdesk.text.query_words.filters import filters_in

    return filters_in(sql)


def _suggest_tables(error: Invalid, tables: Sequence[str], databases: Iterable[str]) -> Invalid:
    """Replaces DuckDB's suggestions, since DuckDB has seen only the tables that the query mentions."""
    names = list(tables[:MAX_SUGGESTED_TABLES])
    names += [f"{database}.*" for database in databases]
    first_line = str(error).partition("\n")[0]
    return Invalid(first_line + " " + _("There are: %(names)s", names=", ".join(names) or "-"))
