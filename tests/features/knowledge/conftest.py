import asyncio
import json
from contextlib import asynccontextmanager, chdir
from pathlib import Path

import pytest
from pydantic import SecretStr

from glassdesk.core.concurrency import stop
from glassdesk.features.knowledge.indexer import Indexer
from glassdesk.features.knowledge.jobs import reading
from glassdesk.features.knowledge.service import Collections
from glassdesk.gate.request import Call
from glassdesk.toolbox.jobs.runner import JobResult, temporary_folder


class Team:
    """A team uses the collections of a runtime that is indexing."""

    def __init__(self, runtime, admin):
        self.runtime, self.admin = runtime, admin
        self.service = runtime.service(Collections)

    async def collect(self, name, groups, files, owner=None):
        collection = await self.service.create(owner or self.admin, name, groups)
        for file_name, text in files.items():
            await self.add(collection, file_name, text, owner)
        return collection

    async def add(self, collection, name, text, owner=None):
        document = await self.service.add_document(owner or self.admin, collection.id, name, text.encode())
        return await self.service.wait_until_found(document)

    async def documents_in(self, collection):
        return await self.service.list_documents(self.admin, collection.id, 100, 0)

    async def step_for(self, query, user=None, **more):
        user = user or self.admin
        call = Call("knowledge", "search", {"query": query, **more})
        run = await self.runtime.sessions.start_call(user, call, caller="api")
        await run.task
        return (await self.runtime.sessions.report(user, run.id)).steps[0]

    async def search(self, query, user=None, **more):
        return json.loads((await self.step_for(query, user, **more)).result)

    async def find(self, query, user=None, **more):
        return [passage["document"] for passage in (await self.search(query, user, **more))["passages"]]


async def read_in_this_process(_user, _module, _seconds, files, **arguments):
    """Runs the real job, without the second that a new process takes."""
    async with temporary_folder() as folder:
        with chdir(folder):
            Path("document").write_bytes(files["document"])
            return JobResult(reading.run(**arguments), {})


@pytest.fixture
def database_url(request):
    if getattr(request, "param", "sqlite") == "sqlite":
        return None
    return SecretStr(request.getfixturevalue("postgres").new_database())


@pytest.fixture
def start_team(running, embeddings, database_url):
    @asynccontextmanager
    async def start(**settings):
        usual = {"embedding_model": "openai:m", "embedding_url": embeddings.url, "database_url": database_url}
        async with running(**(usual | settings)) as runtime:
            runtime.job_runner.run = read_in_this_process
            indexing = asyncio.create_task(runtime.service(Indexer).keep_indexing())
            try:
                yield Team(runtime, await runtime.accounts.first_admin())
            finally:
                await stop(indexing)

    return start


@pytest.fixture
async def team(start_team):
    async with start_team() as team:
        yield team
