from contextlib import AsyncExitStack

import pytest

from glassdesk.faces import http
from glassdesk.gate.request import Call
from glassdesk.web.dependencies import COOKIE
from tests.support.desk import PASSWORD
from tests.support.pages import Pages


class Person(Pages):
    """A signed-in user, who reaches both the pages and the API inside the test's process."""

    async def ok(self, method, path, body=None, **params):
        reply = await self.request(method, path, json=body, params=params)
        assert reply.is_success, reply.text
        return reply.json()

    async def chat(self, text="Please.", **more):
        return await self._report(await self.runtime.sessions.start(self.user, text, caller="api", **more))

    async def call(self, server, tool, thread_id=None, /, **arguments):
        call = Call(server, tool, arguments)
        run = await self.runtime.sessions.start_call(self.user, call, caller="api", thread_id=thread_id)
        return await self._report(run)

    async def _report(self, run):
        await run.settled()
        return await self.runtime.sessions.report(self.user, run.id)

    async def share(self, run, *users, groups=()):
        return await self.ok("PUT", f"/api/threads/{run.thread_id}/shares", {"users": users, "groups": groups})

    async def copy(self, run):
        return (await self.ok("POST", f"/api/threads/{run.thread_id}/copy"))["thread_id"]

    async def runs_in(self, thread_id):
        return (await self.ok("GET", f"/api/threads/{thread_id}/export", format="json"))["runs"]

    async def requests_in(self, thread_id):
        return [run["messages"][0]["text"] for run in await self.runs_in(thread_id)]

    async def upload(self, name, content):
        return (await self.post("/api/files", files={"file": (name, content)})).raise_for_status().json()


@pytest.fixture
async def team(runtime, admin):
    """Ana owns the chats, and Ben is in Finance."""
    async with AsyncExitStack() as stack:
        people = []
        for name, groups in [("ana", []), ("ben", ["Finance"])]:
            person = await stack.enter_async_context(Person(runtime))
            http.install_api(person._transport.app)
            person.user = await runtime.accounts.create(name, "member", PASSWORD, groups)
            person.cookies[COOKIE] = await runtime.accounts.sign_in(name, PASSWORD, "127.0.0.1")
            people.append(person)
        yield people
