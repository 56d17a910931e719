"""An invitation lets one person choose their first password, once."""

import asyncio
from datetime import timedelta

import pytest
from pydantic import SecretStr
from sqlmodel import select

from glassdesk.core.actors import Actor, acting_as
from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.users import Maker
from glassdesk.features.users.invitations import service
from glassdesk.features.users.invitations.service import Invitations
from glassdesk.features.users.service import UserAdmin
from glassdesk.store.tables.gate import AuditRow
from glassdesk.store.tables.runs import CredentialRow
from tests.support.desk import PASSWORD
from tests.support.pages import Pages
from tests.support.post_office import PostOffice


async def invite(runtime, admin, name="ana"):
    with acting_as(Actor.of(admin, "api")):
        [invitation] = await runtime.service(Invitations).invite(admin, [name], "http://desk", by_mail=False)
    return invitation.link.partition("token=")[2]


@pytest.fixture
async def token(runtime, admin):
    await runtime.accounts.create("ana", "member")
    return await invite(runtime, admin)


async def test_opening_a_link_or_mistyping_does_not_use_it_up(runtime, token):
    async with Pages(runtime) as guest:
        link = f"/invitation?token={token}"
        await guest.get(link)
        form = await guest.form(link, "/invitation")
        assert "differ" in (await form.send(password=PASSWORD, again="another one")).text
        assert "8 to 1,024" in (await form.send(password="short", again="short")).text
        assert (await form.send(password=PASSWORD, again=PASSWORD)).is_redirect
        assert "chosen through a link from admin" in (await guest.get("/account")).text
        assert (await guest.get(link)).status_code == 404


async def test_a_link_is_stored_as_a_digest_and_is_no_sign_in(runtime, token):
    stored = await runtime.db.run(lambda session: [repr(row) for row in session.exec(select(CredentialRow))])
    assert len(stored) == 1
    assert token not in str(stored)
    assert await runtime.accounts.holder(token, "browser", "api", "agent", "setting") is None


async def test_of_two_who_use_a_link_at_once_one_gets_in(runtime, token):
    tries = [runtime.service(Invitations).accept(token, f"password {number}") for number in range(2)]
    results = await asyncio.gather(*tries, return_exceptions=True)
    assert {type(result) for result in results} == {str, NotFound}


async def test_the_log_names_the_admin_who_held_the_link(runtime, till, token):
    await runtime.service(Invitations).accept(token, PASSWORD)
    ana = await runtime.accounts.verify("ana", PASSWORD, "127.0.0.1")
    await till.use(ana, "balance")

    entries = select(AuditRow.action, AuditRow.makers).filter_by(user="ana").order_by(AuditRow.id)
    logged = await runtime.db.run(lambda session: session.exec(entries).all())
    assert [action for action, _makers in logged] == ["invitation.use", "password.set", None, None]
    assert all(makers == [["admin", "invitation"]] for _action, makers in logged)
    assert (ana.makers, ana.barred_requesters) == ((Maker("admin", "invitation"),), [])


@pytest.mark.parametrize("cause", ["withdrawn", "replaced", "expired", "disabled", "password", "deleted"])
async def test_a_link_ends(runtime, admin, token, monkeypatch, cause):
    invitations = runtime.service(Invitations)
    match cause:
        case "withdrawn":
            await invitations.withdraw("ana")
        case "replaced":
            await invite(runtime, admin)
        case "expired":
            monkeypatch.setattr(service, "LIFE", timedelta(0))
            token = await invite(runtime, admin)
        case "disabled":
            await runtime.accounts.change("ana", disabled=True)
            await runtime.accounts.change("ana", disabled=False)
        case "password":
            await runtime.accounts.set_password("ana", PASSWORD)
        case "deleted":
            await runtime.service(UserAdmin).delete("ana", admin)
            await runtime.accounts.create("ana", "member")
    with pytest.raises(NotFound, match="used, has expired or was withdrawn"):
        await invitations.accept(token, "a new password")


async def test_no_link_is_made_for_an_account_in_use_or_a_disabled_one(runtime, admin):
    accounts, invitations = runtime.accounts, runtime.service(Invitations)
    await accounts.create("ana", "member", PASSWORD)
    await accounts.issue_token(await accounts.create("robot", "member"))
    await accounts.sign_in_from_provider("idp 1", "sso", None, None)
    await accounts.create("gone", "member")
    await accounts.change("gone", disabled=True)

    causes = {"ana": "password or a token", "robot": "password or a token", "sso": "single sign-on", "gone": "disabled"}
    for name, cause in causes.items():
        with pytest.raises(Conflict, match=cause):
            await invitations.check_newcomers([name])
    assert await invitations.invite(admin, list(causes), "http://desk", by_mail=False) == []


async def test_each_invitation_says_whether_it_was_mailed(running):
    with PostOffice() as office:
        async with running(smtp_url=SecretStr(office.url), mail_from="desk@example.com") as runtime:
            for name in ("ana", "gone", "ben"):
                await runtime.accounts.create(name, "member")
            for name in ("ana", "gone"):
                await runtime.service(UserAdmin).set_email(name, f"{name}@example.com")
            with pytest.raises(Invalid, match=r"only to example\.com"):
                await runtime.service(UserAdmin).set_email("ben", "ben@example.org")
            admin = await runtime.accounts.first_admin()
            invited = await runtime.service(Invitations).invite(admin, ["ana", "gone", "ben"], "http://desk", True)

    ana, gone, ben = invited
    [(recipients, message)] = office.received
    assert recipients == ["ana@example.com"]
    assert ana.link in message.get_content()
    assert [each.is_mailed for each in invited] == [True, False, False]
    assert "550 No such user" in gone.mail_error
    assert ben.mail_error == "They have no mail address."
