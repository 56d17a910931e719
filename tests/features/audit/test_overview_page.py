"""The overview adds up the calls and the tokens of the last days."""

import lxml.html

from glassdesk.core.tools import Result
from tests.support.in_process import ask
from tests.support.pages import Pages


def cells_of(table):
    return [row.xpath("td/text()") for row in table.xpath("tbody/tr")]


async def test_the_overview_counts_calls_errors_and_tokens_by_day_tool_and_user(runtime, till, admin, model):
    till.replies = ["5", "6", Result("The till is shut.", is_error=True)]
    for tool in ("search", "balance", "balance"):
        await till.use(admin, tool)
    model.play("Hello.")
    usage = (await ask(runtime)).usage
    tokens = str(usage.input_tokens + usage.output_tokens)

    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        page = lxml.html.fromstring((await pages.get("/admin/overview")).raise_for_status().text)

    totals = {chart.get("aria-label"): chart.findtext(".//strong") for chart in page.iter("figure")}
    bars = page.xpath("//figure[@aria-label='Tool calls']//*[@role='img']/@title")
    tools, users = page.iter("table")
    assert totals == {"Tool calls": "3", "Errors": "1", "Tokens": tokens, "Cost": "No price known"}
    assert (len(bars), sum(int(bar.rpartition(": ")[2]) for bar in bars)) == (30, 3)
    assert cells_of(tools) == [["Till · Balance", "2", "1", "0"], ["Till · Search", "1", "0", "0"]]
    assert cells_of(users) == [["admin", tokens, "No price known"]]
