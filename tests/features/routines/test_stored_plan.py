"""A run plays its plan from the stored copy, which must hold each input exactly as it was given."""

import pytest

from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work

ECHO = """
from glassdesk.workflows import Flow, Inputs, Output, workflow

class Given(Inputs):
    values: list[int | float | str | None]

@workflow()
async def echo_values(flow: Flow, given: Given) -> Output:
    "Gives its inputs back."
    return Output(answer=ascii(given.values))
"""


@pytest.mark.parametrize(
    "values",
    [
        [10**30, 1.0, -0.0, 0.1 + 0.2, "1.10", "2024-05-31", "売上", None],
        [float("inf"), float("nan")],
    ],
)
async def test_a_workflow_gets_its_inputs_unchanged(running, tmp_path, values):
    folder = tmp_path / "data" / "agents"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "echo_values.py").write_text(ECHO)
    work = Work(kind="workflow", target="echo_values", inputs={"values": values})

    async with running() as runtime:
        admin = await runtime.accounts.first_admin()
        run = await runtime.service(Launcher).start(admin, work, caller="api")
        await run.settled()
        report = await runtime.sessions.report(admin, run.id)

    assert (report.error, report.answer) == (None, ascii(values))
