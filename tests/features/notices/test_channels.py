"""Which addresses are taken, how they are kept, and what each service is sent."""

import json

import pytest
import requests

from glassdesk.core.errors import Invalid
from glassdesk.features.notices import sending
from glassdesk.features.notices.messages import Message
from glassdesk.features.notices.service import Notices
from tests.support.pages import Pages

pytestmark = pytest.mark.slow

SLACK = "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7"
TEAMS = "https://prod-1.westus.logic.azure.com:443/workflows/abc123/triggers/manual/paths/invoke?api-version=1&sig=s1g"
LINK = "https://desk.example.com/requests/1"
MARKUP = "<!channel> <at>bo</at> @all [pay](https://pay.example) www.pay.example *now* _now_ {{title}}\nBcc: x\u202e"


@pytest.mark.parametrize("url", ["slack://T1JJ/A1BR/TIia", "workflows://{host}/abc123/s1g", "mmost://{host}/3ccdd113"])
async def test_text_stays_text_in_each_chat_service(url, hook, monkeypatch):
    """Slack has a fixed host and Teams needs TLS, so each request is handed to the plain webhook."""
    request = requests.Session.request
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", hook.url)
    monkeypatch.setattr(
        requests.Session, "request", lambda session, method, url, **more: request(session, method, hook.url, **more)
    )
    await sending.send(url.format(host=hook.url.removeprefix("http://")), Message(MARKUP, [MARKUP], LINK))

    (received,) = hook.received
    payload = json.dumps(received, ensure_ascii=False)
    assert LINK in payload
    assert "＜!channel＞" in payload
    for markup in (
        "<!",
        "<at>",
        "@all",
        "[pay]",
        "pay.example",
        "*now",
        "_now",
        "{{title",
        "\\nBcc",
        "\u202e",
        "pprise",
    ):
        assert markup not in payload


async def test_the_addresses_that_slack_and_teams_hand_out_are_recognised():
    assert [await sending.describe_address(url) for url in (SLACK, TEAMS)] == ["Slack", "Teams"]


def test_plain_text_keeps_its_signs_and_gains_no_line_or_link():
    message = Message(MARKUP, [MARKUP], LINK)
    line, _empty, link = message.write_body("plain").split("\n")
    assert (line, link) == (message.write_subject("plain"), LINK)
    assert line.startswith("<!channel> <at>bo</at> @all [pay](https：//pay.example) www\u2024pay")


@pytest.mark.parametrize(
    "url",
    [
        *("syslog://s3cret", "dbus://s3cret", "macosx://s3cret", "windows://s3cret", "file:///s3cret"),
        *("https://example.com/s3cret", "s3cret", "", "json://", "json://[s3cret", "slack://s3cret"),
        "json://example.com/s3cret\njson://example.org",
        f"{SLACK}?template=s3cret.json",
        f"{TEAMS}&template=s3cret.json",
    ],
)
async def test_an_address_that_is_wrong_or_acts_on_the_server_is_refused_without_being_repeated(url, caplog):
    with pytest.raises(Invalid) as refusal:
        await sending.describe_address(url)
    assert "s3cret" not in str(refusal.value) + caplog.text


async def test_an_address_is_tested_on_its_page_and_never_shown_or_stored_in_the_clear(runtime, hook):
    notices = runtime.service(Notices)
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        await (await pages.form("/admin/notices", "/notices")).send(group="Finance", url=hook.address())
        test = await pages.form("/admin/notices", "/test")
        assert (await test.send()).status_code == 200
        hook.status = 404
        assert "404" in (await test.send()).text
        with pytest.raises(Invalid, match="Address 2"):
            await notices.replace_channels("Finance", [SLACK, "wrong"], False)
        await notices.add_channel("Finance", "jsons://s3cret.hooks.example.com/", False)
        shown = (await pages.get("/admin/notices")).text + (await pages.get("/admin/audit/setup")).text

    assert [each["title"] for each in hook.received] == ["A test from Glassdesk"]
    labels = [channel.label.rpartition(" · ")[0] for channel in await notices.list_channels("finance")]
    assert labels == ["Webhook · 127.0.0.1", "Webhook · …example.com"]
    assert "Added an address for notices" in shown
    assert "s3cret" not in shown
    assert not any(b"s3cret" in path.read_bytes() for path in runtime.settings.data_dir.glob("glassdesk.db*"))
