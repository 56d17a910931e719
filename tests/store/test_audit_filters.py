"""The audit page finds calls by user and by their arguments, and says which of them wait. It runs on both databases."""

import lxml.html

from glassdesk.features.audit.filters import CallFilter
from glassdesk.features.audit.service import AuditLog
from tests.support.pages import Pages


async def test_calls_are_found_without_regard_to_case_and_a_waiting_one_says_so(runtime, till, admin):
    emile = await runtime.accounts.create("Émile", "member")
    for words in ("ORD-6771", "東京 ÉCOLE", '100% "sure"'):
        await till.use(admin, "balance", note={"lines": [words]})
    await till.use(emile, "pay", amount=5, to="ord-6771")

    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")

        async def outcomes(**filters):
            page = lxml.html.fromstring((await pages.get("/admin/audit", params=filters)).raise_for_status().text)
            return page.xpath("//*[@id='entries']//summary/*[contains(@class, 'badge')]/text()")

        assert await outcomes(user="éMILE") == await outcomes(status="waiting") == ["waiting for approval"]
        assert await outcomes(status="running") == []
        assert await outcomes(arguments="Ord-6771") == ["waiting for approval", "done"]
        assert len(await outcomes(arguments="6771")) == 2  # 東 is stored as \u6771
        for text in ("東京", "école", '0% "SURE"', "%"):
            assert await outcomes(arguments=text) == ["done"], text
        assert await outcomes(arguments="ORD_6771") == []

    search = CallFilter({}, arguments="6771")
    entries = await runtime.service(AuditLog).list_call_entries(search, 2, offset=1)
    assert [(entry.tool, entry.phase) for entry in entries] == [("balance", "outcome"), ("balance", "intent")]
