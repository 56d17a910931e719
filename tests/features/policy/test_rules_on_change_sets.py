import json

import pytest

from glassdesk.features.policy.service import PolicyAdmin
from tests.support.pages import Pages


@pytest.mark.slow
async def test_a_rule_on_rows_and_moves_is_made_kept_and_tried_on_the_page(runtime):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        target = json.dumps(["mailer", "send_mail"])
        condition = {"argument0": "subject", "test0": "moves_more_than", "value0": "20%", "rows_above": "100"}
        await (await pages.form("/admin/policy", "/rules")).send(target=target, policy="deny", **condition)
        await (await pages.form("/admin/policy", "/rules?id=")).send()
        (rule,) = await runtime.service(PolicyAdmin).list_rules()
        assert str(rule).endswith("when subject moves by more than 20% and there are more than 100 rows")

        async def wins(rows, now):
            case = {"target": target, "fields_of": target, "field1": "130", "rows": rows, "now:subject": now}
            return "Rule 1 wins" in (await (await pages.form("/admin/policy", "/check")).send(**case)).text

        assert [await wins(101, 100), await wins(101, 120), await wins(100, 100), await wins(101, "")] == [
            True,
            False,
            False,
            True,
        ]
