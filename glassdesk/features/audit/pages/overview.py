"""Shows charts of use, errors and cost."""

from collections import Counter

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.features.audit.service import AuditLog, Totals
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute

router = APIRouter(route_class=PageRoute)

DAYS = 30
TOP_ROWS = 10


@router.get("/admin/overview")
async def overview(page: AdminPage, audit: Service[AuditLog]) -> Response:
    usage = await audit.summarise_usage(DAYS)
    headings = {"calls": _("Tool calls"), "failed": _("Errors"), "tokens": _("Tokens"), "microdollars": _("Cost")}
    charts = []
    for measure, heading in headings.items():
        counts = [usage.by_day[day][measure] for day in usage.days]
        charts.append((heading, measure, counts))
    return page.show(
        "overview.html",
        days=usage.days,
        charts=charts,
        tools=_rank(usage.by_tool, "calls"),
        users=_rank(usage.by_user, "tokens"),
        amount=_format_amount,
    )


def _rank(totals: Totals, measure: str) -> list[tuple[object, Counter[str]]]:
    return sorted(totals.items(), key=lambda pair: -pair[1][measure])[:TOP_ROWS]


def _format_amount(measure: str, count: int) -> str:
    if measure != "microdollars":
        return f"{count:,}"
    is_under_ten_cents = 0 < count < 1e5
    decimals = 4 if is_under_ten_cents else 2
    return f"${count / 1e6:,.{decimals}f}"
