"""The tools that make, list and delete schedules in the chat. No tool gives a standing approval."""

import json
from dataclasses import dataclass, replace
from typing import Any

from glassdesk.core.context import SCHEDULE, CallContext
from glassdesk.core.errors import Forbidden, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Result
from glassdesk.features.routines.launcher import Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.service import Schedule, Schedules
from glassdesk.toolbox.builtin import Builtin, builtin_tool

SERVER = "schedules"

_CUES = (
    r"\b(?:schedules?|daily|every (?:\w*day|week|month|morning|evening|hour))\b|"
    "每[天周月日]|定时|毎[日週月朝]|定期|スケジュール"
)
_CREATE = builtin_tool(
    SERVER,
    "create_schedule",
    "Have a prompt, a workflow or a saved routine run regularly.",
    "write",
    ["cron", "kind", "target"],
    cron={
        "type": "string",
        "description": "minute hour day month weekday: 0 8 * * 1 is Mondays at 8",
        "maxLength": 200,
    },
    kind={"enum": ["prompt", "workflow", "routine"]},
    target={"type": "string", "description": "The prompt's text, or the name", "pattern": r"\S", "maxLength": 20_000},
    inputs={"type": "object"},
    timezone={"type": "string", "description": "Only if it is not the user's own"},
)
_LIST = builtin_tool(SERVER, "list_schedules", "List the user's schedules.", "read", [])
_DELETE = builtin_tool(SERVER, "delete_schedule", "Delete a schedule.", "write", ["id"], id={"type": "string"})


@dataclass(frozen=True)
class ScheduleTools:
    schedules: Schedules

    def builtins(self) -> list[Builtin]:
        """Its writes are not private, so that they ask: a schedule goes on acting after the chat."""
        return [
            Builtin(replace(_CREATE, cues=_CUES, is_private=False, composed=("cron", "kind", "target")), self._create),
            Builtin(replace(_LIST, cues=_CUES), self._list),
            Builtin(replace(_DELETE, cues=_CUES, is_private=False), self._delete),
        ]

    async def _create(
        self,
        requester: CallContext,
        cron: str,
        timezone: str | None = None,
        inputs: Arguments | None = None,
        **work: Any,
    ) -> Result:
        if requester.ctx.caller == SCHEDULE:
            raise Forbidden(_("A schedule cannot make another."))
        if work["kind"] == "workflow":
            work["target"] = work["target"].removeprefix("workflows__").lower().replace(" ", "_")
        made = await self.schedules.add(requester.user, Work(inputs=inputs or {}, **work), cron, timezone)
        return Result(json.dumps(_brief(made), ensure_ascii=False))

    async def _list(self, requester: CallContext) -> Result:
        found = list(map(_brief, await self.schedules.all(requester.user)))
        return Result(json.dumps({"schedules": found}, ensure_ascii=False))

    async def _delete(self, requester: CallContext, id: str) -> Result:
        if len(found := [each for each in await self.schedules.all(requester.user) if id in (each.id, each.name)]) != 1:
            raise Invalid(_("Give the id of one of the user's schedules."))
        await self.schedules.db.run(queries.remove, requester.user.id, found[0].id)
        return Result(json.dumps({"deleted": found[0].name}, ensure_ascii=False))


def _brief(schedule: Schedule) -> dict[str, object]:
    times = [f"{each:%A %Y-%m-%d %H:%M}" for each in schedule.next_times]
    return schedule.model_dump(include={"id", "name", "cron", "timezone"}) | {"next_times": times}
