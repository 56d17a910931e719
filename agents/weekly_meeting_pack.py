"""Made for a schedule: it needs no model. To report on your own data, copy it and change the queries."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from glassdesk.workflows import Flow, Inputs, Output, Returned, sections, workflow


class Recipients(Inputs):
    to: list[Annotated[str, Field(pattern=r"^[^@\s]+@[^@\s]+$")]] = Field(
        min_length=1, max_length=50, description="Mail addresses"
    )


SECTIONS = {
    "Orders by day": """SELECT created_at[:10] AS day, count(*) AS orders,
        (sum(total_cents) / 100)::DECIMAL(18, 2) AS total
        FROM company.orders WHERE created_at >= '{first}' AND created_at < '{today}' GROUP BY 1 ORDER BY 1""",
    "Open tickets": """SELECT 'T-' || number AS ticket, subject, created_at[:10] AS opened
        FROM company.tickets WHERE status = 'OPEN' ORDER BY number""",
    "Stock": "SELECT product_id, name, stock FROM company.products ORDER BY stock",
}


async def gather(flow: Flow, heading: str) -> Returned:
    sql = SECTIONS[heading].format(first=flow.today - timedelta(7), today=flow.today)
    return await flow.call("data", "query", sql=sql)


@workflow(cues=r"\bmeeting pack\b|会议资料|会議資料")
async def weekly_meeting_pack(flow: Flow, recipients: Recipients) -> Output:
    """Mail a PDF of the last 7 days' orders, the open tickets and the stock."""
    found = dict(zip(SECTIONS, await sections(flow, gather, SECTIONS), strict=True))
    parts = {heading: f"![]({each.id})" if each.value["row_count"] else "None." for heading, each in found.items()}
    if (orders := found["Orders by day"]).value["row_count"]:
        chart = await flow.call("charts", "draw_chart", kind="bar", title="Sales by day", result=orders.id, y=["total"])
        parts["Orders by day"] += f"\n\n![]({chart.id})"
    markdown = "\n\n".join(f"## {heading}\n\n{part}" for heading, part in parts.items())
    # The PDF bears its date. Its name does not, so that a standing approval can pin it.
    pdf = await flow.call("reports", "make_report", title="Meeting pack", markdown=markdown)
    words = {"subject": "Weekly meeting pack", "body": "This week's meeting pack is attached."}
    mail = await flow.call(
        "mailer", "send_mail", to=recipients.to, attachments=[pdf.value["given_to_the_user"]], **words
    )
    was_sent = mail.status == "ok" and mail.value.get("sent_to")
    return Output(answer="The meeting pack was mailed." if was_sent else "The meeting pack is ready, and was not sent.")
