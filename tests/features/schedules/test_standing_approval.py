import pytest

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
