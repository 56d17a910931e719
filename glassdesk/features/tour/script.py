"""Plays the guided tour, with no model: real calls to the sample company in step mode, and a few words before each."""

import json
from dataclasses import replace
from itertools import count

from glassdesk.core.changes import CHANGES
from glassdesk.core.context import REHEARSING, TOUR, RunContext, mode_of
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Origin, Step, id_at
from glassdesk.core.tools import short_id
from glassdesk.core.uploads import as_identifier
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import say

# The tour is offered only while these servers are switched on.
NEEDS = ("orders", "inventory")

_SALES_BY_WEEK = (
    "SELECT date_trunc('week', created_at[:10]::DATE)::DATE AS {week}, "
    "(sum(total_cents) / 100)::DECIMAL(18, 2) AS {total} "
    "FROM company.orders WHERE created_at LIKE '2024-05%' GROUP BY 1 ORDER BY 1"
)


def invitation() -> str:
    return _("Take the tour")


async def play_tour(gate: Gate, db: Database, ctx: RunContext) -> None:
    # Each id comes from its position in the script, so that nothing is repeated after a restart.
    ids = (id_at(ctx.run_id, index) for index in count())

    async def tell(heading: str, text: str) -> None:
        await say(db, ctx, next(ids), f"**{heading}**\n\n{text}")

    async def call(server: str, tool: str, within: RunContext = ctx, /, **arguments: object) -> Step:
        origins = dict.fromkeys(arguments, Origin(source=TOUR))
        return await gate.call_once(Call(server, tool, arguments, id=next(ids), origins=origins), within)

    async def apply_price_list() -> None:
        # A change set stops at its own card, so these calls need no pause.
        unpaused = replace(ctx, mode=mode_of(ctx.mode in REHEARSING, steps=False))
        await call("inventory", "get_supplier_price_list", unpaused)
        opened = await call("uploads", "open_file", unpaused, file="supplier_prices.csv")
        if opened.status != "ok":
            return
        proposed = await call(
            CHANGES,
            "propose",
            unpaused,
            tool="inventory__update_product",
            table=json.loads(opened.result or "")["tables"][0]["table"],
            arguments={"sku": "{{sku}}", "cost": "{{new_cost}}"},
            reason=_("Apply the supplier's new price list"),
        )
        if proposed.may_have_written:
            await tell(
                _("An undo"), _("The old costs were kept. Putting them back is shown and approved in the same way.")
            )
            await call(CHANGES, "undo", unpaused, change=proposed.id)

    await tell(
        _("A read"),
        _("This tour makes real calls to the sample company, and pauses before each. A lookup needs no approval."),
    )
    await call("orders", "get_order_details", order_id="ORD-123456")

    await tell(
        _("A change"),
        _("Open the step above to see what the tool returned. The next one changes data, so it needs your approval."),
    )
    await call("inventory", "deduct_stock", product_id="B002", quantity=1)

    await tell(_("A denial"), _("Admins set rules. For this tour only, one forbids taking out more than five units."))
    await call("inventory", "deduct_stock", product_id="B002", quantity=12)

    await tell(_("A server that is off"), _("Admins switch servers on and off. For this tour only, Support is off."))
    await call("support", "list_tickets")

    await tell(_("A report"), _("A query gives the figures, a chart is drawn from its result, and a PDF holds both."))
    sql = _SALES_BY_WEEK.format(week=as_identifier(_("Week")), total=as_identifier(_("Total")))
    table = await call("data", "query", sql=sql)
    if table.status in SUCCEEDED:
        await call("charts", "draw_chart", kind="bar", title=_("Sales by week"), result=short_id(table.id))
        await call("reports", "make_report", title=_("Sales in May 2024"), markdown=_("From the sample company."))

    await tell(
        _("A price list"),
        _("One card shows all of a supplier's new costs. Untick the rows that stand out, and apply the rest."),
    )
    await apply_price_list()

    await tell(_("Your turn"), _("The receipt below lists what really changed. Now ask something in your own words."))
