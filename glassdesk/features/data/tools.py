"""Defines the SQL tools, which read a user's uploads, their steps' tables and the databases that they are granted."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from glassdesk.core.builtin_servers import DATA
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import as_doubts_field, as_incomplete_field
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.steps import TableOutline
from glassdesk.core.tools import Result
from glassdesk.core.users import User
from glassdesk.features.data.service import Databases, DatabaseSource
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.uploads.descriptions import describe
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox import results
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.inherited_doubts import doubts_of
from glassdesk.toolbox.result_tables import as_result
from glassdesk.toolbox.signatures import Schema
from glassdesk.toolbox.table_text import describe_columns, quote_if_needed

_CUES = (
    r"\.(?:[ct]sv|xls[xm]?|ods|jsonl?)\b|\b(?:sql|tables?|database|spreadsheet|upload(?:s|ed)?)\b|"
    "数据库|表格|テーブル|データベース"
)


@dataclass(frozen=True)
class SqlTools:
    db: Database
    databases: Databases
    runner: SqlRunner

    @tool(DATA, "read", untrusted=True, cues=_CUES)
    async def list_tables(self, call: CallContext) -> Result:
        """List the tables that can be queried, with their columns."""
        masker = await self.db.run(masks.get_masker)
        listed = list(map(_describe_step, await self.runner.list_steps_with_tables(call.ctx.thread_id)))
        listed += [describe(table, masker) for table in await self.runner.list_uploaded_tables(call.user)]
        granted = await self.databases.list_granted(call.user)
        for name, source in granted.items():
            listed += await self._describe_database(call.user, name, source)
        return results.of_text(json.dumps({"tables": listed}, ensure_ascii=False), str)

    @tool(DATA, "read", untrusted=True, cues=_CUES, composed=("sql",))
    async def query(
        self,
        call: CallContext,
        sql: Annotated[str, Schema(description="DuckDB's SQL, whose time zone is UTC", maxLength=50_000)],
    ) -> Result:
        """Answer a question on uploaded tables or databases with one SQL SELECT."""
        output = await self.runner.run(call.user, sql, call.ctx.thread_id)
        doubts = output.doubts + await doubts_of(self.db, call, output.sources)
        is_complete = all(step.complete for step in output.sources)
        return as_result(call, output.rows, is_complete, **output.notes | as_doubts_field(doubts))

    async def _describe_database(self, user: User, name: str, source: DatabaseSource) -> list[dict[str, Any]]:
        """Describes each of a database's tables, or says why it cannot be read."""
        try:
            tables = await self.databases.list_tables(user, name, source)
        except GlassdeskError as error:
            return [{"database": name, "error": str(error)}]
        described = []
        for table, columns in tables.items():
            typed_columns = [f"{quote_if_needed(column)} {kind}" for column, kind in columns]
            described.append({"table": f"{name}.{quote_if_needed(table)}", "columns": ", ".join(typed_columns)})
        return described


def _describe_step(step: StepRow) -> dict[str, Any]:
    outline = TableOutline.model_validate(step.table_outline)
    return {
        "table": step.table,
        "result_of": f"{step.server}.{step.tool}",
        "rows": outline.row_count,
        "columns": describe_columns(outline.columns),
        **as_incomplete_field(step.complete),
    }
