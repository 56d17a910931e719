"""What goes with a server when it is removed, and what then stops working."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, func, select

from glassdesk.store import access
from glassdesk.store.db.transactions import reading
from glassdesk.store.rules import Rule
from glassdesk.store.tables.automations import FiringRow, RoutineRow, ScheduleRow
from glassdesk.store.tables.gate import IdentityRow
from glassdesk.store.tables.runs import StepRow


@dataclass
class Dependants:
    rules: list[Rule] = field(default_factory=list)
    denied_tools: list[str] = field(default_factory=list)  # by their own policy
    tools_with_settings: int = 0
    is_marked_untrusted: bool = False
    credentials: int = 0
    routines: int = 0
    schedules: int = 0

    def add_settings(self, tool: str, settings: dict[str, Any]) -> None:
        if not tool:
            self.is_marked_untrusted = bool(settings.get("untrusted"))
        elif settings:
            self.tools_with_settings += 1
        if settings.get("policy") == "deny":
            self.denied_tools.append(tool)


@reading
def of_servers(session: Session) -> defaultdict[str, Dependants]:
    found: defaultdict[str, Dependants] = defaultdict(Dependants)
    now = access.read(session, None, None, True)
    for rule in now.rules:
        found[rule.server].rules.append(rule)
    for server, tool in sorted(now.settings):
        found[server].add_settings(tool, now.settings[server, tool])
    for server, count in session.exec(select(IdentityRow.server, func.count()).group_by(IdentityRow.server)):
        found[server].credentials = count
    routines = _servers_of_routines(session)
    for servers in routines.values():
        for server in servers:
            found[server].routines += 1
    for servers in _servers_of_schedules(session, routines).values():
        for server in servers:
            found[server].schedules += 1
    return found


def _servers_of_routines(session: Session) -> dict[str, set[str]]:
    vault = session.info["vault"]
    recipes = session.exec(select(RoutineRow.id, RoutineRow.sealed_recipe))
    return {id: {step["server"] for step in vault.open(sealed)["steps"]} for id, sealed in recipes}


def _servers_of_schedules(session: Session, routines: dict[str, set[str]]) -> dict[str, set[str]]:
    """What a message or a workflow will call cannot be known, so the calls of a schedule's past runs count too."""
    vault = session.info["vault"]
    used: defaultdict[str, set[str]] = defaultdict(set)
    for row in session.exec(select(ScheduleRow)):
        work = vault.open(row.sealed_work)
        if work["kind"] == "routine":
            used[row.id].update(routines.get(work["target"], ()))
        if row.sealed_leave:
            used[row.id].add(vault.open(row.sealed_leave)["server"])
    called = select(FiringRow.schedule_id, StepRow.server).join(StepRow, col(StepRow.run_id) == FiringRow.id)
    for schedule_id, server in session.exec(called.distinct()):
        used[schedule_id].add(server)
    return used
