import pytest

from tests.support.pages import Pages


@pytest.fixture
async def pages(runtime):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("boss")
        yield pages
