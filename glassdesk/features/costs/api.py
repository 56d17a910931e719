"""These routes give an admin the use and cost by group, model and month, and the groups' budgets."""

from fastapi import APIRouter, Depends, Response

from glassdesk.features.costs.service import Costs
from glassdesk.features.costs.shapes import GroupBudget, Limits, UseLine
from glassdesk.web.csv_text import BYTE_ORDER_MARK, write_csv_lines
from glassdesk.web.dependencies import Service, admin
from glassdesk.web.shapes import Limit, Offset, download_headers_for

router = APIRouter(prefix="/api", tags=["usage"], dependencies=[Depends(admin)])

_COLUMNS = ("month", "scope", "group", "model", "tokens", "cost", "unpriced_tokens")


@router.get("/usage")
async def list_use(
    costs: Service[Costs], month: str | None = None, limit: Limit = 1000, offset: Offset = 0
) -> list[UseLine]:
    """Lists use by month, group and model. The lines with the scope `all` count each request once."""
    return (await costs.list_use(month))[offset : offset + limit]


@router.get("/usage/export", response_class=Response)
async def export_use(costs: Service[Costs], month: str | None = None) -> Response:
    """Gives the same lines as a CSV file."""
    rows = map(_as_row, await costs.list_use(month))
    text = BYTE_ORDER_MARK + write_csv_lines([_COLUMNS, *rows])
    return Response(text, media_type="text/csv", headers=download_headers_for("usage.csv"))


@router.get("/budgets")
async def list_budgets(costs: Service[Costs], limit: Limit = 1000, offset: Offset = 0) -> list[GroupBudget]:
    """Lists the groups' monthly budgets, with what each has used in this month."""
    return (await costs.list_budgets())[offset : offset + limit]


@router.put("/groups/{name:path}/budget", status_code=204)
async def set_budget(name: str, body: Limits, costs: Service[Costs]) -> None:
    """Sets a group's monthly budget, in tokens, in US dollars or in both. With neither, it removes the budget."""
    await costs.set_budget(name, body)


def _as_row(line: UseLine) -> list[object]:
    has_no_price = line.unpriced_tokens == line.tokens
    cost = None if has_no_price else round(line.cost, 9)
    return [line.month, line.scope, line.group, line.model, line.tokens, cost, line.unpriced_tokens]
