import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from pydantic import SecretStr
from sqlmodel import select, update

from glassdesk.core.concurrency import stop
from glassdesk.features.notices.courier import Courier
from glassdesk.features.notices.service import Notices
from glassdesk.features.users.service import UserAdmin
from glassdesk.store.tables.base import now
from glassdesk.store.tables.notices import DeliveryRow, NoticeRow
from tests.support.erp import Erp
from tests.support.post_office import PostOffice
from tests.support.webhook import Webhook


class Team:
    """Ana of Sales asks. A cost above 500 needs someone from Finance, which is Bo."""

    async def join(self, runtime, post):
        self.runtime, self.post = runtime, post
        self.notices = runtime.service(Notices)
        self.erp = await Erp(300).join(runtime)
        self.ana = self.erp.user = await self.add_user("ana", "Sales")
        self.bo = await self.add_user("bo", "Finance")
        self.stranger = await self.add_user("cy", "Support")
        await self.erp.add_rule("ask", "update_product", "cost", "above", "500", approvers="Finance")
        return self

    async def add_user(self, name, *groups):
        await self.runtime.accounts.create(name, "member", groups=groups)
        return await self.runtime.service(UserAdmin).set_email(name, f"{name}@example.com")

    @property
    def mails(self):
        return [(to.partition("@")[0], message["Subject"]) for [to], message in self.post.received]

    async def list_rows(self, table):
        return await self.runtime.db.run(lambda session: list(session.exec(select(table))))

    async def bring_forward(self, table, **wanted):
        """Makes rows due now, as if their time had come."""
        await self.runtime.db.run(lambda session: session.exec(update(table).filter_by(**wanted).values(due_at=now())))

    async def is_idle(self):
        """Tells whether all that was due has arrived, failed or been dropped."""
        is_addressed = all(notice.due_at > now() for notice in await self.list_rows(NoticeRow))
        return is_addressed and all(
            delivery.failed_at and (delivery.due_at is None or delivery.failed_at > self.began)
            for delivery in await self.list_rows(DeliveryRow)
        )

    @asynccontextmanager
    async def delivering(self, *runtimes):
        self.began = now()
        tasks = [asyncio.create_task(each.service(Courier).keep_delivering()) for each in (self.runtime, *runtimes)]
        try:
            yield
        finally:
            await stop(*tasks)

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not await condition():
                await asyncio.sleep(0.02)

    async def deliver(self, *replicas):
        async with self.delivering(*replicas):
            await self.until(self.is_idle)


@pytest.fixture
def hook():
    with Webhook() as hook:
        yield hook


@pytest.fixture
def post():
    with PostOffice() as post:
        yield post


@pytest.fixture
def start(running, post, monkeypatch):
    monkeypatch.setattr("glassdesk.store.notices.GATHERING", timedelta())
    return lambda **more: running(smtp_url=SecretStr(post.url), mail_from="desk@example.com", **more)


@pytest.fixture
def join_team(post):
    return lambda runtime: Team().join(runtime, post)


@pytest.fixture
async def team(start, join_team):
    async with start() as runtime:
        yield await join_team(runtime)
