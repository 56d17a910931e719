"""Where a server sets no `readOnlyHint`, each tool gets a suggestion, which holds once an admin confirms it."""

from dataclasses import replace

import pytest

from glassdesk.features.servers.effects import suggest_effect
from glassdesk.web.views.receipts import receipt_of
from tests.support.in_process import add_server, use
from tests.support.pages import Pages
from tests.support.readers import make_tool
from tests.support.shapes import Xero

PAGE = "/admin/server/effects?server=xero"


@pytest.fixture
async def xero(runtime):
    with Xero() as shape:
        await add_server(runtime, "xero", shape)
        yield shape


@pytest.fixture
async def pages(runtime, admin, xero):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


@pytest.mark.parametrize(
    ("signature", "description", "effect"),
    [
        ("get_order_details order_id", "", "read"),
        ("find_user_id_by_email email", "", "read"),
        ("customers.list", "", "read"),
        ("getRefund id", "", "read"),
        ("calculate expression", "", "read"),
        ("stock_level sku", "Shows how many units there are.", "read"),
        ("return_delivered_order_items order_id", "", "write"),
        ("get_or_create_customer email", "", "write"),
        ("mark_as_read id", "", "write"),
        ("find_and_merge email", "", "write"),
        ("refund_search_fee id", "", "write"),
        ("query sql", "", "write"),
        ("query text", "Runs SQL on the database.", "write"),
        ("get_next_number", "Creates the next invoice number.", "write"),
        ("frobnicate", "", "write"),
    ],
)
def test_a_read_is_suggested_only_if_nothing_speaks_against_it(signature, description, effect):
    assert suggest_effect(replace(make_tool(signature), description=description)).effect == effect


async def test_a_suggestion_holds_only_once_it_is_confirmed(runtime, pages):
    assert "Review the suggestions" in (await pages.get("/admin/servers")).text
    form = await pages.form(PAGE, "/effects")
    assert (form.fields["effect:list-items"], form.fields["effect:update-item"]) == ("read", "write")
    assert (await use(runtime, "xero", "list-items", page=1)).approved_by

    assert (await form.send(**{"effect:list-contacts": ""})).status_code == 303
    step = await use(runtime, "xero", "list-items", page=1)
    assert (step.status, step.approved_by, step.may_have_written, step.untrusted) == ("ok", None, False, True)
    assert (await form.send()).status_code == 409

    rest = await pages.form(PAGE, "/effects")
    assert [name for name in rest.fields if name.startswith("effect:")] == ["effect:list-contacts"]
    await rest.send(trusted="on")
    assert not (await use(runtime, "xero", "list-items", page=1)).untrusted
    assert "Review the suggestions" not in (await pages.get("/admin/servers")).text


async def test_one_bad_choice_saves_none(pages):
    form = await pages.form(PAGE, "/effects")
    assert (await form.send(**{"effect:update-item": "maybe"})).status_code == 422
    assert (await form.send(**{"effect:nothing": "read"})).status_code == 404
    assert (await pages.form(PAGE, "/effects")).fields == form.fields


async def test_until_then_the_receipt_says_only_that_they_may_have_changed_something(runtime, xero):
    steps = [await use(runtime, "xero", "list-items", page=page) for page in (1, 2)]
    ((line, _step),) = receipt_of(steps)
    assert line.startswith("May have changed something")
    assert line.endswith(": Xero · List items")
