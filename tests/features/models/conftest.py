import pytest

from glassdesk.faces import http
from tests.support.pages import Pages
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def own():
    """A second provider. The `model` fixture is the main model's."""
    with ScriptedModel() as server:
        yield server


@pytest.fixture
async def client(runtime, admin):
    """The first admin's token, on the API."""
    async with Pages(runtime) as client:
        http.install_api(client._transport.app)
        client.headers["Authorization"] = f"Bearer {await runtime.accounts.issue_token(admin)}"
        yield client
