"""Finds the rules, settings, credentials, routines and schedules that depend on each server."""

from collections import defaultdict
from collections.abc import Mapping

from sqlmodel import Session, col, func, select

from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.features.servers.dependants import Dependants
from glassdesk.store import access, policies
from glassdesk.store.access import Key
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.automations import FiringRow, RoutineRow, ScheduleRow
from glassdesk.store.tables.gate import IdentityRow
from glassdesk.store.tables.runs import StepRow


@reading
def dependants_by_server(session: Session) -> defaultdict[str, Dependants]:
    found: defaultdict[str, Dependants] = defaultdict(Dependants)
    snapshot = access.read_set_up(session)
    for rule in snapshot.rules:
        found[rule.server].rules.append(rule)
    for server, tool in sorted(snapshot.settings):
        found[server].add_settings(tool, snapshot.settings[server, tool])
    for server, count in session.exec(select(IdentityRow.server, func.count()).group_by(IdentityRow.server)):
        found[server].credentials = count
    routines = calls_of_routines(session)
    for calls in routines.values():
        for server in {server for server, _tool in calls}:
            found[server].routines += 1
    for calls in calls_of_schedules(session, routines).values():
        for server in {server for server, _tool in calls}:
            found[server].schedules += 1
    return found


def calls_of_routines(session: Session) -> dict[str, set[Key]]:
    """Returns the tools that each routine calls, by the routine's id."""
    vault = session.info["vault"]
    used = {}
    for routine_id, sealed_plan in session.exec(select(RoutineRow.id, RoutineRow.sealed_recipe)):
        steps = vault.open(sealed_plan)["steps"]
        used[routine_id] = {(step["server"], step["tool"]) for step in steps}
    return used


def calls_of_schedules(session: Session, routines: dict[str, set[Key]]) -> defaultdict[str, set[Key]]:
    """Returns the tools that each schedule uses, by the schedule's id.

    What a message or a workflow will call cannot be known, so the calls of a schedule's past runs count too.
    """
    vault = session.info["vault"]
    used: defaultdict[str, set[Key]] = defaultdict(set)
    for row in session.exec(select(ScheduleRow)):
        work = vault.open(row.sealed_work)
        if work["kind"] == "routine":
            used[row.id].update(routines.get(work["target"], ()))
        if work["kind"] == "workflow":
            used[row.id].add((WORKFLOWS, work["target"]))
        if row.sealed_leave:
            standing_approval = vault.open(row.sealed_leave)
            used[row.id].add((standing_approval["server"], standing_approval["tool"]))
    called = select(FiringRow.schedule_id, StepRow.server, StepRow.tool)
    called = called.join(StepRow, col(StepRow.run_id) == FiringRow.id)
    for schedule_id, server, tool in session.exec(called.distinct()):
        used[schedule_id].add((server, tool))
    return used


def set_effects(session: Session, server: str, effects: Mapping[str, str], is_trusted: bool) -> None:
    for tool, effect in effects.items():
        policies.change_settings(session, server, tool, {"effect": effect})
    if is_trusted:
        policies.change_settings(session, server, "", {"untrusted": False})
