"""On this page an admin sees use and cost by group, model and month, and sets the groups' budgets."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.core.controls import validate_as
from glassdesk.core.i18n import _
from glassdesk.features.costs import form_state
from glassdesk.features.costs.service import Costs
from glassdesk.features.costs.shapes import Limits, Use, UseLine
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import unchanged
from glassdesk.web.views.money import describe_cost

router = APIRouter(prefix="/admin/costs", route_class=PageRoute)

Field = Annotated[str, Form()]


@router.get("")
async def show_costs(page: AdminPage, costs: Service[Costs], month: str = "") -> Response:
    return await _show(page, costs, month)


@router.post("/budget", dependencies=[unchanged(form_state.read_budget)])
async def set_budget(
    page: AdminPage, costs: Service[Costs], group: Field = "", tokens: Field = "", cost: Field = "", month: Field = ""
) -> Response:
    await costs.set_budget(group, validate_as(Limits, {"tokens": tokens or None, "cost": cost or None}))
    return await _show(page, costs, month, _("Saved."))


async def _show(page: PageContext, costs: Costs, month: str, done: str = "") -> Response:
    month = month or costs.this_month
    lines = await costs.list_use(month)
    lines_by_group = defaultdict(list)
    for line in lines:
        if line.scope != "all":
            lines_by_group[line.scope, line.group].append(line)
    budgets = {budget.group.casefold(): budget for budget in await costs.list_budgets()}
    staffed = await costs.list_groups()
    groups = {folded: budget.group for folded, budget in budgets.items()} | staffed
    return page.show(
        "costs.html",
        done=done,
        month=month,
        by_month={costs.this_month: Use()} | _sum_by(await costs.list_totals(), lambda line: line.month),
        models=[line for line in lines if line.scope == "all"],
        lines_by_group=lines_by_group,
        groups=sorted(groups.items()),
        staffed=staffed,
        budgets=budgets,
        total_of=_total_of,
        describe_cost=describe_cost,
        state_of=form_state.state_of,
    )


def _sum_by(lines: Iterable[UseLine], key_of: Callable[[UseLine], str]) -> dict[str, Use]:
    sums: dict[str, Use] = defaultdict(Use)
    for line in lines:
        sums[key_of(line)].add(line)
    return sums


def _total_of(lines: Iterable[UseLine]) -> Use:
    total = Use()
    for line in lines:
        total.add(line)
    return total
