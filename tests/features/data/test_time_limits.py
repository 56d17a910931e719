"""Neither a query nor Python runs for ever."""

import pytest

from glassdesk.features.data import sandbox, sql_runner
from tests.support.in_process import use

pytestmark = pytest.mark.slow


async def test_a_query_and_python_are_stopped_at_their_time_limits(runtime, monkeypatch):
    monkeypatch.setattr(sql_runner, "QUERY_SECONDS", 1)
    monkeypatch.setattr(sandbox, "SECONDS", 0.2)

    assert (
        "was stopped"
        in (await use(runtime, "data", "query", sql="SELECT max(hash(range)) FROM range(1e15::INT8)")).result
    )
    assert "TimeoutError" in (await use(runtime, "sandbox", "run_python", code="while True: pass")).result
