import pytest

from glassdesk.core.call_facts import CallFacts, PresentValue
from glassdesk.features.schedules.standing_approval import Scope


def covers(name, value):
    scope = Scope(server="mail", tool="send", pinned={"subject": "Sales"}, varying=[name])
    return scope.covers("mail", "send", {"subject": "Sales", name: value})


@pytest.mark.parametrize("name", ["to_email", "toRecipients", "customer_email", "channel_id", "webhookUrl", "send_to"])
def test_who_gets_something_never_varies(name):
    assert not covers(name, "eve@example.com")
    assert not covers("message", {"body": "Hello", "copies": [{name: "eve@example.com"}]})


@pytest.mark.parametrize("name", ["body", "email_body", "date_to", "to_date", "quantity"])
def test_other_arguments_may_vary(name):
    assert covers(name, "anything")


BOUNDED = Scope(
    server="erp", tool="set", pinned={"note": "List"}, varying=["sku", "cost"], max_rows=2, max_move_percent=10
)


def row(cost, now=100, is_proved=True, **more):
    present = {("cost",): PresentValue(now, is_proved)}
    return {"sku": "A", "cost": cost, "note": "List", **more}, CallFacts(2, present, frozenset({("sku",)}))


@pytest.mark.parametrize(
    "beyond",
    [
        [row(110.01)],
        [row(89)],
        [row(101), row(102)],
        [row(1, now=0)],
        [row(1, now=None)],
        [row("n/a")],
        [row(101, is_proved=False)],
        [row(101, note="Other")],
        [row(101, price=5)],
        [(row(101)[0], CallFacts(2))],
    ],
)
def test_a_change_set_is_covered_only_within_its_bounds(beyond):
    assert BOUNDED.covers_change_set("erp", "set", [row(110), row("90.00")])
    assert not BOUNDED.covers_change_set("erp", "set", [row(110), *beyond])


def test_an_approval_without_bounds_covers_no_change_set():
    unbounded = BOUNDED.model_copy(update={"max_rows": None, "max_move_percent": None})

    assert unbounded.covers("erp", "set", row(900)[0])
    assert not unbounded.covers("erp", "set", *row(101))
    assert not unbounded.covers_change_set("erp", "set", [row(101)])
