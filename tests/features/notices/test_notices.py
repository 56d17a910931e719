"""Who is told what and when, and what becomes of a notice that does not arrive."""

import json

import pytest
from pydantic import SecretStr
from sqlmodel import update

from glassdesk.core.errors import Conflict, Forbidden, NotFound
from glassdesk.features.inbox.service import Inbox
from glassdesk.features.notices.queries import addressing, deliveries
from glassdesk.features.users.service import UserAdmin
from glassdesk.gate.request import Call
from glassdesk.store.tables.base import now
from glassdesk.store.tables.notices import DeliveryRow, NoticeRow
from glassdesk.store.tables.runs import ApprovalRow
from glassdesk.web.views.wording import describe_status
from tests.support.pages import Pages
from tests.support.scripted_model import Call as ModelCall
from tests.support.webhook import Webhook

pytestmark = pytest.mark.slow

CALL = "Erp · Update product"
WAITING = f"Waiting for you: {CALL}"


def ask(team):
    return team.erp.write(sku="P1", cost=777.25)


async def test_approvers_are_told_and_reminded_once_and_the_requester_is_told_the_outcome(team, hook):
    await team.notices.replace_channels("finance", [hook.address("finance")], False)
    await team.notices.replace_channels("Sales", [hook.address("sales")], False)
    await team.notices.replace_channels("Support", [hook.address("support")], False)
    started = await ask(team)
    await team.deliver()
    assert team.mails == [("bo", WAITING)]
    link = f"http://127.0.0.1:8000/requests/{(await started.step()).approval.id}"
    assert link in team.post.received[0][1].get_content()
    assert hook.received[0]["message"].startswith(f"ana asks for approval.\n{CALL}\n")

    (reminder,) = await team.list_rows(NoticeRow)
    (approval,) = await team.list_rows(ApprovalRow)
    assert round((approval.expires_at - reminder.due_at).total_seconds() / 3600) == 6
    await team.bring_forward(NoticeRow)
    await team.deliver()
    await started.decide(user=team.bo, reason="777.25 is fine")
    await team.deliver()

    assert team.mails[1:] == [("bo", f"Reminder · {WAITING}"), ("ana", f"Approved and sent: {CALL}")]
    assert [(each["path"], each["title"]) for each in hook.received] == [
        ("finance", WAITING),
        ("finance", f"Reminder · {WAITING}"),
        ("sales", "A request of ana is closed"),
    ]
    assert hook.received[2]["message"] == f"bo approved the request.\n\n{link}"
    everything = json.dumps(hook.received) + "".join(mail.get_content() for _to, mail in team.post.received)
    assert "777.25" not in everything
    assert await team.list_rows(NoticeRow) == await team.list_rows(DeliveryRow) == []


async def test_values_show_only_at_an_address_for_which_an_admin_chose_that(team, hook):
    await team.notices.add_channel("Finance", hook.address("open"), True)
    await team.notices.add_channel("Finance", hook.address("closed"), False)
    await ask(team)
    await team.deliver()
    assert {each["path"]: "Cost: 777.25" in each["message"] for each in hook.received} == {
        "open": True,
        "closed": False,
    }
    assert "777.25" not in team.post.received[0][1].get_content()


async def test_a_rejection_and_an_expiry_are_told_and_bring_no_reminder(team):
    rejected = await ask(team)
    await rejected.decide("reject", team.bo)
    await team.deliver()
    expired = await ask(team)
    overdue = update(ApprovalRow).filter_by(decision=None).values(expires_at=now())
    await team.runtime.db.run(lambda session: session.exec(overdue))
    await expired.wait(past=(await expired.step()).approval.id)
    await team.bring_forward(NoticeRow)
    await team.deliver()
    assert team.mails == [("ana", f"Rejected: {CALL}"), ("ana", f"Expired: {CALL}")]


async def test_a_change_set_of_300_rows_is_one_notice_and_withdrawing_it_sends_no_row(team, hook):
    await team.notices.replace_channels("Finance", [hook.address()], False)
    started = await team.erp.propose([{"sku": f"P{n}", "cost": 900} for n in range(1, 301)])
    await team.deliver()
    (notice,) = hook.received
    assert f"{CALL} · 300 to change" in notice["message"]
    assert team.mails == [("bo", WAITING)]

    await started.decide("withdraw")
    assert (await started.counts(), team.erp.ledger) == ({"skipped": 300}, [])


async def test_the_calls_of_one_reply_are_one_notice(team, model):
    model.play([ModelCall("erp__update_product", sku=f"P{n}", cost=900) for n in range(1, 8)])
    await (await team.runtime.sessions.start(team.ana, "Raise them", caller="api")).settled()
    await team.deliver()
    ((_to, mail),) = team.post.received
    assert "Further calls: 2" in mail.get_content()


async def test_only_a_request_that_nobody_watches_is_told_to_its_own_user(team, hook):
    await team.notices.replace_channels("Sales", [hook.address()], True)
    await (await team.erp.write(sku="P1", cost=5)).decide()
    assert await team.list_rows(NoticeRow) == []

    call = Call("erp", "update_product", {"sku": "P1", "cost": 6})
    await (await team.runtime.sessions.start_call(team.ana, call, caller="schedule")).settled()
    await team.deliver()
    assert team.mails == [("ana", WAITING)]
    (notice,) = hook.received
    assert notice["title"] == "A schedule waits for ana"
    assert "product" not in notice["message"]


async def test_a_requester_is_told_when_an_approved_change_set_stops_to_ask_them(team):
    async def drop_name(arguments):
        team.erp.products[arguments["sku"]]["name"] = ""

    team.erp.on_write = drop_name
    started = await team.erp.propose([{"sku": f"P{n}", "cost": 900} for n in (1, 2)])
    await started.decide(user=team.bo)
    await team.deliver()
    assert team.mails == [("ana", WAITING)]
    assert "the rest of it now waits for you" in team.post.received[0][1].get_content()

    await started.decide("reject")
    assert await started.statuses() == ["applied", "skipped"]
    note = json.loads((await started.step()).result)["note"]
    assert note.startswith("This holds only for the skipped rows: ana rejected this")


async def test_a_requester_sees_who_can_decide_and_can_withdraw(team):
    started = await ask(team)
    step = await started.step()
    inbox = team.runtime.service(Inbox)
    assert await inbox.name_deciders(team.ana, step) == ["bo"]
    with pytest.raises(Forbidden):
        await started.decide("withdraw", team.bo)
    with pytest.raises(NotFound):
        await started.decide("withdraw", team.stranger)

    await started.decide("withdraw")
    ended = await started.step()
    assert (ended.status, ended.result) == ("denied", "ana withdrew this, so nothing was done.")
    assert describe_status(ended) == "withdrawn by ana"
    async with Pages(team.runtime) as pages:
        await pages.sign_in_as_new_admin("auditor")
        log = (await pages.get("/admin/audit")).text
    assert ("Withdrawn by" in log, "Rejected by" in log) == (True, False)
    with pytest.raises(Conflict, match="ana withdrew"):
        await started.decide(user=team.bo)
    await team.deliver()
    assert (team.mails, team.erp.ledger) == ([], [])


async def test_a_link_leads_each_person_to_what_is_theirs(team):
    await ask(team)
    started = await ask(team)
    approval_id = (await started.step()).approval.id
    assert (await team.notices.follow_link(team.bo, approval_id)).path == f"/inbox?card={approval_id}"
    (first,), _has_more = await team.runtime.service(Inbox).list_oldest_waiting(team.bo, 1, approval_id)
    assert first.step.approval.id == approval_id
    assert (await team.notices.follow_link(team.ana, approval_id)).path.startswith("/thread/")
    with pytest.raises(NotFound):
        await team.notices.follow_link(team.stranger, approval_id)

    await started.decide("reject", team.bo)
    assert (await team.notices.follow_link(team.bo, approval_id)).news == "bo rejected the request."


async def test_a_failure_shows_and_its_notice_arrives_after_a_restart(start, join_team, hook):
    async with start() as runtime:
        team = await join_team(runtime)
        await team.add_user("gone", "Finance")
        await team.notices.replace_channels("Finance", [hook.address()], False)
        hook.status = 503
        await ask(team)
        await team.deliver()
        (channel,) = await team.notices.list_channels()
        assert ("503" in channel.failure.cause, channel.failure.waiting) == (True, 1)
        (unreached,) = await team.notices.list_unreached()
        assert (unreached.name, "No such user" in unreached.cause) == ("gone", True)

    hook.status = 200
    async with start() as team.runtime:
        await team.bring_forward(DeliveryRow)
        await team.deliver()
        assert channel.id not in await team.runtime.db.run(deliveries.list_failures)
        assert [row.channel_id for row in await team.list_rows(DeliveryRow)] == [None]
    assert ([each["title"] for each in hook.received], team.mails) == ([WAITING], [("bo", WAITING)])


async def test_a_corrected_address_gets_what_the_wrong_one_missed(team, hook):
    with Webhook() as wrong:
        wrong.status = 404
        await team.notices.replace_channels("Finance", [wrong.address() + "?optional=yes"], False)
        await ask(team)
        await team.deliver()
    await team.notices.replace_channels("Finance", [hook.address()], False)
    await team.deliver()
    assert [each["title"] for each in hook.received] == [WAITING]


async def test_a_channel_that_hangs_holds_up_no_other(team, hook):
    async def has_both():
        return len(hook.received) == 2

    with Webhook() as hanging:
        hanging.may_answer.clear()
        await team.notices.replace_channels("Finance", [hanging.address(), hook.address()], False)
        async with team.delivering():
            await ask(team)
            await ask(team)
            await team.until(has_both)
            assert hanging.received == []
            hanging.may_answer.set()
            await team.until(team.is_idle)
        assert len(hanging.received) == 2


async def test_someone_who_has_left_the_group_is_not_told(team):
    await ask(team)
    await team.runtime.db.run(addressing.address_due_notices, True)
    await team.runtime.service(UserAdmin).change("bo", groups=[])
    await team.deliver()
    assert team.mails == []


async def test_two_replicas_send_each_notice_once(start, join_team, hook, postgres):
    shared = {"database_url": SecretStr(postgres.new_database()), "secret_key": SecretStr("k" * 32)}
    async with start(**shared) as runtime, start(**shared) as replica:
        team = await join_team(runtime)
        await team.notices.replace_channels("Finance", [hook.address(name) for name in "abc"], False)
        for _number in range(4):
            await ask(team)
        await team.deliver(replica)
    assert len({(each["path"], each["message"]) for each in hook.received}) == len(hook.received) == 12
    assert team.mails == [("bo", WAITING)] * 4
