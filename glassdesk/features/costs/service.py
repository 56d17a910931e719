"""Reports use and cost by group, model and month, and sets the groups' budgets."""

from dataclasses import dataclass
from datetime import date

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.costs import queries
from glassdesk.features.costs.shapes import GroupBudget, Limits, UseLine
from glassdesk.runtime.accounts import clean_group_name
from glassdesk.store import accounts, group_budgets
from glassdesk.store.db.database import Database


@dataclass(frozen=True)
class Costs:
    db: Database

    @property
    def this_month(self) -> str:
        return f"{group_budgets.this_month():%Y-%m}"

    async def list_use(self, month: str | None) -> list[UseLine]:
        """Lists the use of a month such as "2026-03", or of all months."""
        first_day = _first_day_of(month) if month else None
        return await self.db.run(queries.list_use, first_day)

    async def list_totals(self) -> list[UseLine]:
        """Lists each month's use by model, in which every request counts once."""
        return await self.db.run(queries.list_use, None, "all")

    async def list_budgets(self) -> list[GroupBudget]:
        return await self.db.run(queries.list_budgets)

    async def list_groups(self) -> dict[str, str]:
        return await self.db.run(accounts.list_groups)

    async def set_budget(self, group: str, limits: Limits) -> None:
        """Sets a group's budget, which holds at once. Without any limit, it removes the budget."""
        await self.db.run(queries.put_budget, clean_group_name(group), limits)


def _first_day_of(month: str) -> date:
    try:
        return date.fromisoformat(f"{month}-01")
    except ValueError:
        raise Invalid(_("Write the month like 2026-03.")) from None
