"""Reads the audit log, and sums up use, for the API and the pages."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from glassdesk.core.tools import title
from glassdesk.features.audit import queries, verifying
from glassdesk.features.audit.filters import CallFilter, SetupFilter
from glassdesk.features.audit.queries import SetupLogEntry
from glassdesk.gate.gate import Gate
from glassdesk.store.audit.gaps import Gap
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now
from glassdesk.store.tables.gate import AuditRow

# For each day, tool or user, it counts "calls", "failed", "denied", "tokens", "unpriced_tokens" and "microdollars".
Totals = defaultdict[object, Counter[str]]


@dataclass(frozen=True)
class UsageOverview:
    days: list[date]
    by_day: Totals
    by_tool: Totals
    by_user: Totals


class AuditLog:
    """This service lists entries newest first. `before` is the id of the entry that a listing continues from."""

    def __init__(self, db: Database, gate: Gate) -> None:
        self._db = db
        self._gate = gate

    async def list_call_entries(
        self, filters: CallFilter, limit: int, offset: int = 0, before: int | None = None
    ) -> list[AuditRow]:
        return await self._db.run(queries.list_call_entries, filters, limit, offset, before)

    async def list_calls(self, filters: CallFilter, limit: int, before: int | None) -> list[AuditRow]:
        """Lists only the latest entry of each call."""
        return await self._db.run(queries.list_calls, filters, limit, before)

    async def find_waiting(self, entries: list[AuditRow]) -> dict[str, bool]:
        """Returns the steps of these entries that wait now, and of each whether it waits for an answer."""
        return await self._db.run(queries.find_waiting, [entry.step_id for entry in entries])

    async def list_setup_changes(
        self, filters: SetupFilter, limit: int, offset: int = 0, before: int | None = None
    ) -> list[SetupLogEntry]:
        return await self._db.run(queries.list_setup_changes, filters, limit, offset, before)

    async def find_gap(self) -> Gap | None:
        """Returns a gap in the log that nobody has acknowledged."""
        return await self._db.run(verifying.find_gap)

    async def list_writing_tools(self) -> set[tuple[str, str]]:
        """Lists the server and name of each tool that changes more than its caller's own things."""
        tools = [available.tool for available in await self._gate.list(None)]
        return {(tool.server, tool.name) for tool in tools if tool.effect == "write" and not tool.is_private}

    async def summarise_usage(self, day_count: int) -> UsageOverview:
        """Sums up calls and the use of models over the last days, today included. A day is a day in UTC."""
        first_day = now().date() - timedelta(days=day_count - 1)
        days = [first_day + timedelta(days=n) for n in range(day_count)]
        usage = UsageOverview(days, defaultdict(Counter), defaultdict(Counter), defaultdict(Counter))
        for tally in await self._db.run(queries.list_tallies, first_day):
            counts = {"calls": tally.calls, "failed": tally.failed, "denied": tally.denied}
            usage.by_day[tally.day].update(counts)
            usage.by_tool[title(tally.server, tally.tool)].update(counts)
        await self._add_model_usage(usage.by_day, first_day, by_user=False)
        await self._add_model_usage(usage.by_user, first_day, by_user=True)
        return usage

    async def _add_model_usage(self, totals: Totals, first_day: date, by_user: bool) -> None:
        for key, tokens, cost, unpriced in await self._db.run(queries.sum_usage_since, first_day, by_user):
            totals[key].update(tokens=tokens, unpriced_tokens=unpriced, microdollars=round(cost * 1e6))
