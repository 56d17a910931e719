from contextlib import closing

import pytest
from pydantic import SecretStr

from glassdesk.store.db.database import Database
from glassdesk.wiring import build_runtime
from tests.support.in_process import scripted_settings


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def settings(request, tmp_path, model):
    url = None if request.param == "sqlite" else SecretStr(request.getfixturevalue("postgres").new_database())
    return scripted_settings(tmp_path, model, database_url=url)


@pytest.fixture
async def db(settings):
    with closing(Database(settings)) as db:
        await db.migrate()
        yield db


@pytest.fixture
async def runtime(settings, migrated):
    async with build_runtime(settings).running() as runtime:
        yield runtime
