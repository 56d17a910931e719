"""Shows charts of use, errors and cost."""

from collections import Counter

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.features.audit.service import AuditLog, Totals
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute
from glassdesk.web.views.money import describe_cost

router = APIRouter(route_class=PageRoute)

DAYS = 30
TOP_ROWS = 10


@router.get("/admin/overview")
async def overview(page: AdminPage, audit: Service[AuditLog]) -> Response:
    usage = await audit.summarise_usage(DAYS)
    headings = {"calls": _("Tool calls"), "failed": _("Errors"), "tokens": _("Tokens"), "microdollars": _("Cost")}
    by_day = [usage.by_day[day] for day in usage.days]
    return page.show(
        "overview.html",
        days=usage.days,
        headings=headings,
        by_day=by_day,
        total=sum(by_day, Counter[str]()),
        tools=_rank(usage.by_tool, "calls"),
        users=_rank(usage.by_user, "tokens"),
        amount=_format_amount,
    )


def _rank(totals: Totals, measure: str) -> list[tuple[object, Counter[str]]]:
    return sorted(totals.items(), key=lambda pair: -pair[1][measure])[:TOP_ROWS]


def _format_amount(measure: str, counts: Counter[str]) -> str:
    count = counts[measure]
    if measure != "microdollars":
        return f"{count:,}"
    return describe_cost(count / 1e6, counts["unpriced_tokens"])
