"""The outbox is filled and read through the API."""

from email import message_from_bytes, policy

from tests.support.desk import result
from tests.support.samples import NOTES


def test_with_no_server_mail_goes_to_the_outbox_and_says_so(desk, user):
    user.upload("notes.txt", NOTES)
    run = user.call("mailer", "send_mail", to=["bo@example.com"], subject="Notes", body="Hi", attachments=["notes.txt"])
    assert (run["status"], user.ok("GET", "/api/outbox")) == ("waiting", [])
    user.decide(run)
    run, (unsent,) = user.ended(run), user.ok("GET", "/api/outbox")
    message = message_from_bytes(user.get(f"/api/outbox/{unsent['id']}").content, policy=policy.default)

    assert ("Nothing was sent" in result(run), run["changes"]) == (True, [])
    assert next(message.iter_attachments()).get_content() == NOTES
    assert desk.new_user().get(f"/api/outbox/{unsent['id']}").status_code == 404
