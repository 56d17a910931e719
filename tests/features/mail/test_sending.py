"""Mail goes through a mail server, and its step says what became of it."""

import json

import pytest
from pydantic import SecretStr

from glassdesk.store import accounts
from tests.support.in_process import upload, use
from tests.support.loopback import free_port
from tests.support.post_office import LETTER, EntraTenant, ExchangeOnline, PostOffice
from tests.support.samples import SALES

pytestmark = pytest.mark.slow


@pytest.fixture
def post():
    with PostOffice() as office:
        yield office


@pytest.fixture
async def mailing(running, post):
    async with running(smtp_url=SecretStr(post.url), mail_from="Desk <desk@example.com>") as runtime:
        yield runtime


async def test_mail_is_a_change_and_its_text_stays_out_of_its_headers(mailing, post):
    await upload(mailing, "売上.csv", SALES.encode())
    subject = "Hi\r\nBcc: eve@example.org =?utf-8?q?=0D=0AX:_y?="
    step = await use(mailing, "mailer", "send_mail", **LETTER | {"subject": subject}, attachments=["売上.csv"])
    ((recipients, message),) = post.received
    (attached,) = message.iter_attachments()

    assert (step.status, step.may_have_written, step.approved_by) == ("ok", True, "admin")
    assert (recipients, message["Bcc"], message["X"]) == (["bo@example.com"], None, None)
    assert message.get_body().get_content().strip() == "你好"
    assert (attached.get_filename(), attached.get_payload(decode=True)) == ("売上.csv", SALES.encode())


async def test_replies_go_to_the_user_if_they_have_one_plain_address(mailing, post):
    admin = await mailing.accounts.first_admin()
    for address in (None, "ann@example.com", "ann@example.com\r\nBcc: eve@example.org", "a@example.com, b@example.org"):
        await mailing.db.run(accounts.set_own, admin.id, email=address)
        await use(mailing, "mailer", "send_mail", **LETTER)

    assert [message["Reply-To"] for _recipients, message in post.received] == [None, "ann@example.com", None, None]
    assert [message["Bcc"] for _recipients, message in post.received] == [None] * 4


async def test_mail_stays_in_the_allowed_domains_and_nobody_is_asked_in_vain(mailing, post):
    others = [
        "eve@example.org",
        "eve@example.com.example.org",
        "eve%example.org@example.com",
        "a@example.org,b@example.com",
    ]
    for address in others:
        step = await use(mailing, "mailer", "send_mail", **LETTER, cc=[address])
        assert (step.status, step.approval, address in step.result) == ("error", None, True)
    assert post.received == []


async def test_the_step_says_truly_what_became_of_a_mail(mailing, post):
    async def send(**changes):
        step = await use(mailing, "mailer", "send_mail", **LETTER | changes)
        return step.status, step.may_have_written, step.result

    assert "550" in json.loads((await send(cc=["gone@example.com"]))[2])["refused"]["gone@example.com"]
    assert (await send(to=["gone@example.com"]))[:2] == ("error", False)
    assert (await send(attachments=["missing.pdf"]))[:2] == ("error", False)
    assert (await send(subject="Power cut"))[:2] == ("unknown", True)
    assert len(post.received) == 2
    for address in (post.url.replace("p%40ss", "wrong"), f"smtp://127.0.0.1:{free_port()}"):
        mailing.settings.smtp_url = SecretStr(address)
        assert (await send())[:2] == ("error", False)


async def test_exchange_online_takes_mail_with_a_token_that_is_kept_until_it_is_refused(mailing):
    async def send():
        step = await use(mailing, "mailer", "send_mail", **LETTER)
        return step.status, step.may_have_written, step.result

    settings = mailing.settings
    with EntraTenant() as tenant, ExchangeOnline(tenant) as exchange:
        settings.smtp_url = SecretStr(exchange.url)
        assert (await send())[:2] == ("error", False)

        settings.smtp_url = SecretStr(exchange.url.replace("desk:p%40ss@", ""))
        settings.smtp_token_url, settings.smtp_client_id = tenant.url, "app"
        settings.smtp_client_secret = SecretStr("expired")
        status, may_have_written, words = await send()
        assert (status, may_have_written, "AADSTS7000215" in words) == ("error", False, True)

        settings.smtp_client_secret = SecretStr("s3cret")
        assert ([(await send())[0] for _mail in range(2)], len(tenant.tokens)) == (["ok", "ok"], 1)

        tenant.tokens.clear()
        assert "5.7.3" in (await send())[2]
        assert ((await send())[0], len(exchange.received)) == ("ok", 3)
