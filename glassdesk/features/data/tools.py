"""The SQL tools, over a user's uploads and the databases that they are granted."""

import json
import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from glassdesk.core.context import CallContext
from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result
from glassdesk.core.users import User
from glassdesk.features.data.service import Databases
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.features.uploads.service import describe, doubts_on
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.toolbox import results
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.jobs.runner import Jobs
from glassdesk.toolbox.result_tables import as_result

SQL_JOB = "glassdesk.features.data.jobs.sql"
SERVER = "data"
QUERY_SECONDS = 30

_CUES = (
    r"\.(?:[ct]sv|xls[xm]?|ods|jsonl?)\b|\b(?:sql|tables?|database|spreadsheet|upload(?:s|ed)?)\b|"
    "数据库|表格|テーブル|データベース"
)
_LIST = builtin_tool(SERVER, "list_tables", "List the tables that can be queried, with their columns.", "read", [])
_QUERY = builtin_tool(
    SERVER,
    "query",
    "Answer a question on uploaded tables or databases with one SQL SELECT.",
    "read",
    ["sql"],
    sql={"type": "string", "description": "DuckDB's SQL", "maxLength": 50_000},
)


@dataclass(frozen=True)
class Data:
    db: Database
    jobs: Jobs
    databases: Databases

    def builtins(self) -> list[Builtin]:
        return [
            Builtin(replace(_LIST, untrusted=True, cues=_CUES), self._list_tables),
            Builtin(replace(_QUERY, untrusted=True, cues=_CUES, composed=("sql",)), self._query),
        ]

    async def _list_tables(self, requester: CallContext) -> Result:
        user, masker = requester.user, await self.db.run(masks.masker)
        listed: list[dict[str, Any]] = [
            describe(each.table, masker) for each in await self.db.run(uploads_queries.tables_of, user.id)
        ]
        for name, source in (await self.databases.of(user)).items():
            try:
                found = await self.databases.tables(user, name, source)
            except GlassdeskError as error:
                listed.append({"database": name, "error": str(error)})
                continue
            listed += [
                {
                    "table": f"{name}.{_as_written(table)}",
                    "columns": ", ".join(f"{_as_written(c)} {t}" for c, t in columns),
                }
                for table, columns in found.items()
            ]
        return results.of_text(json.dumps({"tables": listed}, ensure_ascii=False), str)

    async def _query(self, requester: CallContext, sql: str) -> Result:
        if re.match(r"(?i)\s*show\s+(?:all\s+)?tables\b", sql) or "information_schema." in sql.lower():
            raise Invalid(_("A query sees only the tables that it names: use list_tables."))
        content, notes = await self._run(requester.user, sql)
        return as_result(requester, content, **notes)

    async def rows(self, user: User, sql: str) -> bytes:
        content, _notes = await self._run(user, sql)
        return content

    async def _run(self, user: User, sql: str) -> tuple[bytes, dict[str, str]]:
        """Returns the query's rows, and what its result must say of doubts and masks."""
        words = set(re.split(r"""[\s"'.,;()*/-]+""", sql.lower()))
        own, granted = await self.db.run(uploads_queries.tables_of, user.id), await self.databases.of(user)
        used = [each for each in own if each.table.name in words]
        parts = [await self.db.run(uploads_queries.part, each.upload_id, each.place) for each in used]
        masker = await self.db.run(masks.masker)
        try:
            done = await self.jobs.run(
                user.id,
                SQL_JOB,
                QUERY_SECONDS,
                {f"{place}.parquet": part for place, part in enumerate(parts)},
                sql=sql,
                uploads=[each.table.name for each in used],
                databases={name: asdict(source) for name, source in granted.items() if name in words},
                masker=masker.dump(),
                mask_key=self.db.vault.sign(["masked cells", user.id]),
            )
        except Invalid as error:
            if not str(error).startswith("Catalog Error: Table"):
                raise
            names = ", ".join([*(each.table.name for each in own[:30]), *(f"{name}.*" for name in granted)]) or "-"
            raise Invalid(str(error).partition("\n")[0] + " " + _("There are: %(names)s", names=names)) from None
        return done.files["rows"], doubts_on([each.table for each in own], sql, masker) | done.value


def _as_written(name: str) -> str:
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'
