"""What users have stored goes on working when an upgrade gives a built-in tool more words and more arguments."""

from dataclasses import replace

import pytest

from glassdesk.features.data.sandbox import Sandbox
from glassdesk.features.mail.tools import MailTools
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.standing_approval import Scope
from glassdesk.wiring import build_runtime
from tests.support.in_process import scripted_settings
from tests.support.paged import TEXT, steps_of
from tests.support.routine_jobs import save_as_routine
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

LETTER = {"to": ["boss@example.com"], "subject": "Sum", "body": "It is done."}


def grow(method, monkeypatch):
    declared = vars(method)["declaration"]
    tool = declared.tool
    schema = tool.schema | {"properties": tool.schema["properties"] | {"added": TEXT}}
    grown = replace(tool, description=f"{tool.description} It does more now.", schema=schema)
    monkeypatch.setitem(vars(method), "declaration", replace(declared, tool=grown))


async def schedule_a_routine(runtime, admin, model):
    model.play(Call("sandbox__run_python", code="sum(range(4))"), Call("mailer__send_mail", **LETTER), "Done.")
    run = await runtime.sessions.start(admin, "Add up, and mail boss@example.com under Sum: It is done.", caller="api")
    _python, mail = await steps_of(runtime, run)
    await runtime.gate.decide(admin, mail.approval.id, "approve")
    await run.task
    await save_as_routine(runtime, admin, "Sum", run.id)
    schedule = await runtime.service(Schedules).add(admin, Work(kind="routine", target="Sum"), "0 8 1 1 *", "UTC")
    scope = Scope(server="mailer", tool="send_mail", pinned=LETTER, varying=[])
    await runtime.service(Schedules).allow(admin, schedule.id, scope)
    return schedule


async def test_a_routine_still_runs_under_its_standing_approval(tmp_path, model, migrated, monkeypatch):
    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        admin = await runtime.accounts.first_admin()
        schedule = await schedule_a_routine(runtime, admin, model)
    grow(Sandbox.run_python, monkeypatch)
    grow(MailTools.send_mail, monkeypatch)

    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        tools = [available.tool for available in await runtime.gate.list(admin)]
        assert {tool.name for tool in tools if "added" in tool.schema["properties"]} == {"run_python", "send_mail"}
        python, mail = await steps_of(runtime, await runtime.service(ScheduleDispatcher).run_now(admin, schedule.id))
        assert (python.status, mail.status, "standing approval" in mail.rule) == ("ok", "ok", True)
