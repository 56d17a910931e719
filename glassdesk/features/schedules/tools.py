"""Defines the tools that make, list and delete schedules in the chat. No tool gives a standing approval."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from glassdesk.core.context import SCHEDULE, CallContext
from glassdesk.core.errors import Forbidden, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result
from glassdesk.features.routines.launcher import Work
from glassdesk.features.schedules.service import Schedule, Schedules
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

SERVER = "schedules"

_CUES = (
    r"\b(?:schedules?|daily|every (?:\w*day|week|month|morning|evening|hour))\b|"
    "每[天周月日]|定时|毎[日週月朝]|定期|スケジュール"
)

Cron = Annotated[str, Schema(description="minute hour day month weekday: 0 8 * * 1 is Mondays at 8", maxLength=200)]
Target = Annotated[str, Schema(description="The prompt's text, or the name", pattern=r"\S", maxLength=20_000)]


@dataclass(frozen=True)
class ScheduleTools:
    """The writes among these tools are not private, so they ask first: a schedule goes on acting after the chat."""

    schedules: Schedules

    @tool(SERVER, "write", cues=_CUES, composed=("cron", "kind", "target"))
    async def create_schedule(
        self,
        call: CallContext,
        cron: Cron,
        kind: Literal["prompt", "workflow", "routine"],
        target: Target,
        inputs: dict[str, Any] | None = None,
        timezone: Annotated[str | None, Schema(description="Only if it is not the user's own")] = None,
    ) -> Result:
        """Have a prompt, a workflow or a saved routine run regularly."""
        if call.ctx.caller == SCHEDULE:
            raise Forbidden(_("A schedule cannot make another."))
        if kind == "workflow":  # A model may name it as its tool, or by its label.
            target = target.removeprefix("workflows__").lower().replace(" ", "_")
        work = Work(kind=kind, target=target, inputs=inputs or {})
        schedule = await self.schedules.add(call.user, work, cron, timezone)
        return _as_result(_summary_of(schedule))

    @tool(SERVER, "read", cues=_CUES)
    async def list_schedules(self, call: CallContext) -> Result:
        """List the user's schedules."""
        owned = await self.schedules.list_owned(call.user)
        return _as_result({"schedules": [_summary_of(schedule) for schedule in owned]})

    @tool(SERVER, "write", cues=_CUES)
    async def delete_schedule(self, call: CallContext, id: str) -> Result:
        """Delete a schedule."""
        owned = await self.schedules.list_owned(call.user)
        found = [schedule for schedule in owned if id in (schedule.id, schedule.name)]
        if len(found) != 1:
            raise Invalid(_("Give the id of one of the user's schedules."))
        await self.schedules.remove(call.user, found[0].id)
        return _as_result({"deleted": found[0].name})


def _summary_of(schedule: Schedule) -> dict[str, object]:
    times = [f"{time:%A %Y-%m-%d %H:%M}" for time in schedule.next_times]
    return schedule.model_dump(include={"id", "name", "cron", "timezone"}) | {"next_times": times}


def _as_result(fields: dict[str, object]) -> Result:
    return Result(json.dumps(fields, ensure_ascii=False))
