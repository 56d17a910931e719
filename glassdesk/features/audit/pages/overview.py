"""Charts of use, errors and cost."""

from collections import Counter, defaultdict
from datetime import timedelta

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.core.tools import title
from glassdesk.store import budgets
from glassdesk.store.audit import calls
from glassdesk.store.tables.base import now
from glassdesk.web.page import AdminPage, PageRoute

router = APIRouter(route_class=PageRoute)

DAYS, TOP = 30, 10


@router.get("/admin/overview")
async def overview(visit: AdminPage) -> Response:
    start = now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS - 1)
    days = [start.date() + timedelta(days=n) for n in range(DAYS)]
    by_day, by_tool, by_user = (defaultdict[object, Counter[str]](Counter) for _each in range(3))
    for tally in await visit.runtime.db.run(calls.tallies, start.date()):
        for counts in (by_day[tally.day], by_tool[title(tally.server, tally.tool)]):
            counts.update(calls=tally.calls, failed=tally.failed, denied=tally.denied)
    for table in (by_day, by_user):
        for key, tokens, cost in await visit.runtime.db.run(budgets.usage_since, start.date(), table is by_user):
            table[key].update(tokens=tokens, microdollars=round(cost * 1e6))

    headings = {"calls": _("Tool calls"), "failed": _("Errors"), "tokens": _("Tokens"), "microdollars": _("Cost")}
    return visit.show(
        "overview.html",
        days=days,
        charts=[(heading, key, [by_day[day][key] for day in days]) for key, heading in headings.items()],
        tools=sorted(by_tool.items(), key=lambda pair: -pair[1]["calls"])[:TOP],
        users=sorted(by_user.items(), key=lambda pair: -pair[1]["tokens"])[:TOP],
        amount=_amount,
    )


def _amount(key: str, count: int) -> str:
    return f"${count / 1e6:,.{4 if 0 < count < 1e5 else 2}f}" if key == "microdollars" else f"{count:,}"
