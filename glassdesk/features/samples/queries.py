"""Finds the servers that go with the sample company, and the routines and schedules that use any part of it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, select

from glassdesk.core.builtin_servers import DATA, WORKFLOWS
from glassdesk.features.servers.queries import calls_of_routines, calls_of_schedules
from glassdesk.store import samples
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.automations import RoutineRow, ScheduleRow
from glassdesk.store.tables.gate import ServerRow
from glassdesk.store.tables.runs import UserRow

_SAMPLE_TABLE = re.compile(r'\bcompany"?\.', re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Dependant:
    name: str
    owner: str


@reading
def list_sample_servers(session: Session) -> list[str]:
    rows = session.exec(select(ServerRow).order_by(ServerRow.name)).all()
    return [row.name for row in rows if samples.is_sample(session, row)]


@reading
def list_dependants(
    session: Session, servers: Collection[str], workflows: Collection[str]
) -> tuple[list[Dependant], list[Dependant]]:
    """Returns the routines and the schedules that use these servers or workflows, or the sample company's tables."""
    vault = session.info["vault"]

    def has_a_sample(calls: Collection[tuple[str, str]]) -> bool:
        return any(server in servers or (server == WORKFLOWS and tool in workflows) for server, tool in calls)

    routine_calls = calls_of_routines(session)
    routines = {}
    for routine, owner in session.exec(select(RoutineRow, UserRow.name).join(UserRow)):
        steps = vault.open(routine.sealed_recipe)["steps"]
        if has_a_sample(routine_calls[routine.id]) or any(map(_queries_sample_table, steps)):
            routines[routine.id] = Dependant(routine.name, owner)

    schedule_calls = calls_of_schedules(session, routine_calls)
    schedules = []
    for schedule, owner in session.exec(select(ScheduleRow, UserRow.name).join(UserRow)):
        if has_a_sample(schedule_calls[schedule.id]) or vault.open(schedule.sealed_work)["target"] in routines:
            schedules.append(Dependant(schedule.name, owner))
    return sorted(routines.values()), sorted(schedules)


def _queries_sample_table(step: dict[str, Any]) -> bool:
    sql = step.get("arguments", {}).get("sql", "")
    return step["server"] == DATA and bool(_SAMPLE_TABLE.search(str(sql)))
