import pytest

from tests.support.erp import Erp


@pytest.fixture
async def erp(runtime):
    return await Erp().join(runtime)
