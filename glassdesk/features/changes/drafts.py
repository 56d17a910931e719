"""Makes the rows of a change set, as they are before any check: from a table, or from the rows of an earlier set."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

from glassdesk.agent.aliases import alias_for, guess_tool
from glassdesk.core import rows
from glassdesk.core.builtin_servers import OPEN_FILE, UPLOADS, has_inner_steps
from glassdesk.core.call_facts import NO_FACTS
from glassdesk.core.changes import is_proposal
from glassdesk.core.errors import Invalid, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.sql_quoting import quote_identifier
from glassdesk.core.tools import Arguments, title
from glassdesk.features.changes.details import RowDetails
from glassdesk.features.changes.readers.definitions import NamedReader
from glassdesk.features.changes.row_templates import RowTemplate
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.gate.request import Request
from glassdesk.gate.row_calls import RowCalls
from glassdesk.gate.running_call import RunningCall
from glassdesk.gate.stages.lookup import is_server_down
from glassdesk.store.sources import Read
from glassdesk.toolbox.inherited_doubts import doubts_of
from glassdesk.toolbox.result_tables import find_step, find_table

MAX_ROWS = 50_000
# Rows are planned, stored and loaded this many at a time.
CHUNK = 500
TABLES_NAMED = 20


class ServerAway(Invalid):
    """A tool's server is switched on, and is down for now."""


@dataclass
class DraftRow:
    details: RowDetails
    empty_columns: Sequence[str] = ()
    source_number: int | None = None


@dataclass
class Draft:
    kind: str
    source: str
    reason: str
    available: AvailableTool
    row_count: int
    chunks: AsyncIterator[list[DraftRow]]
    # This is what the caller wrote of the arguments, as against what comes by reference.
    written: Arguments = field(default_factory=dict)
    named_reader: NamedReader | None = None
    warnings: list[str] = field(default_factory=list)
    untrusted_source: Read | None = None
    is_by_inverse: bool = False


@dataclass(frozen=True)
class _Table:
    name: str
    records: list[dict[str, object]]
    template: RowTemplate
    doubts: list[str]
    untrusted_source: Read | None


async def draft_from_table(
    call: RunningCall, runner: SqlRunner, tool: str, table: str, arguments: Arguments, reason: str
) -> Draft:
    available = await find_write(call, *await _find_names(call, tool))
    schema = available.tool.schema
    read = await _read_upload(call, runner, table, arguments, schema)
    read = read or await _read_step_table(call, runner, table, arguments, schema)
    if not read.records:
        raise Invalid(_("The table %(table)s has no rows, so there is nothing to change.", table=table))
    chunks = _fill_rows(read.template, read.records)
    draft = Draft("table", read.name, reason, available, len(read.records), chunks, arguments)
    draft.warnings = read.doubts
    draft.untrusted_source = read.untrusted_source
    return draft


async def find_write(call: RunningCall, server: str, name: str) -> AvailableTool:
    """Returns a tool that a change set can be made of. If the user does not get it, the gate says why."""
    catalogue = call.request.catalogue
    access = await catalogue.access_of(call.user, server, holds_back=call.ctx.caller != "admin")
    available = catalogue.find(access, call.user, name)
    if available is None or available.is_withheld:
        refusal = await RowCalls(call.request).check(server, name, {}, NO_FACTS)
        if isinstance(refusal, Request):  # its server has just come back
            return refusal.available
        if is_server_down(refusal):
            raise ServerAway(refusal.result)
        raise Invalid(refusal.result)
    tool = available.tool
    if tool.effect != "write" or tool.is_private or has_inner_steps(server) or is_proposal(server):
        raise Invalid(_("%(tool)s is not a write that a change set can be made of.", tool=title(server, name)))
    return available


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise TooLarge(_("A change set has 50,000 rows at most, and this has %(n)d: split it with a query.", n=count))


async def _find_names(call: RunningCall, alias: str) -> tuple[str, str]:
    for source in call.request.catalogue.sources:
        for tool in source.tools(call.user):
            if alias_for(tool.server, tool.name) == alias:
                return tool.server, tool.name
    server, name = guess_tool(alias)
    if not server:
        raise Invalid(_("There is no tool named %(tool)s: name it as SERVER__TOOL.", tool=alias))
    return server, name


async def _read_upload(
    call: RunningCall, runner: SqlRunner, name: str, arguments: Arguments, schema: Arguments
) -> _Table | None:
    table = next((table for table in await runner.list_uploaded_tables(call.user) if table.name == name), None)
    if table is None:
        return None
    check_row_count(table.rows)
    template = RowTemplate(arguments, schema, table.columns)
    columns = ", ".join(map(quote_identifier, template.columns))
    output = await runner.run(call.user, f"SELECT {columns} FROM {quote_identifier(name)}")
    read = await asyncio.to_thread(rows.read, output.rows)
    return _Table(name, read.records, template, output.doubts, Read(UPLOADS, OPEN_FILE, True))


async def _read_step_table(
    call: RunningCall, runner: SqlRunner, name: str, arguments: Arguments, schema: Arguments
) -> _Table:
    db = call.request.db
    try:
        step = await find_step(db, call, name)
    except NotFound:
        names = [step.table or "" for step in await runner.list_steps_with_tables(call.ctx.thread_id)]
        names += [table.name for table in await runner.list_uploaded_tables(call.user)]
        listed = ", ".join(names[:TABLES_NAMED]) or "-"
        raise NotFound(_("There is no table named %(name)s. There are: %(names)s", name=name, names=listed)) from None
    if not step.complete:
        raise Invalid(
            _("The table %(table)s is incomplete, so nothing was proposed: get all its rows first.", table=name)
        )
    if step.table_outline:
        check_row_count(step.table_outline["row_count"])
        if not step.table_outline["row_count"]:
            raise Invalid(_("The table %(table)s has no rows, so there is nothing to change.", table=name))

    _step, table = await find_table(db, call, name)
    check_row_count(len(table.records))
    source = Read(step.server, step.tool, True) if step.untrusted else None
    template = RowTemplate(arguments, schema, table.names)
    return _Table(step.table or name, table.records, template, await doubts_of(db, call, [step]), source)


async def _fill_rows(template: RowTemplate, records: list[dict[str, object]]) -> AsyncIterator[list[DraftRow]]:
    def fill(some: list[dict[str, object]]) -> list[DraftRow]:
        return [DraftRow(RowDetails(template.fill(cells)), template.find_empty(cells)) for cells in some]

    for start in range(0, len(records), CHUNK):
        yield await asyncio.to_thread(fill, records[start : start + CHUNK])
