"""Defines the tools that make, list, change and delete schedules in the chat."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from glassdesk.agent.aliases import alias_for
from glassdesk.core.context import SCHEDULE, CallContext
from glassdesk.core.controls import validate_as
from glassdesk.core.errors import Forbidden, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.descriptions import Schedule
from glassdesk.features.schedules.drafts import Draft
from glassdesk.features.schedules.edits import Edit
from glassdesk.features.schedules.options import ReportCondition
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.standing_approval import Scope
from glassdesk.store.tables.automations import ScheduleRow
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

SERVER = "schedules"

_CUES = (
    r"\b(?:schedules?|daily|remind me|every (?:\w*day|week|month|morning|evening|hour))\b|"
    "每[天周月日]|定时|提醒我|毎[日週月朝]|定期|スケジュール|リマインド"
)
_CUES_TO_CHANGE = r"\b(?:(?:re)?schedules?|reminders?)\b|定时|提醒|定期|スケジュール|リマインダー"

Cron = Annotated[str, Schema(description="minute hour day month weekday: 0 8 * * 1 is Mondays at 8", maxLength=200)]
At = Annotated[str, Schema(description="For one time only, in place of cron: 2027-01-05T09:00", maxLength=40)]
Target = Annotated[str, Schema(description="The prompt's text, or the name", pattern=r"\S", maxLength=20_000)]
Inputs = Annotated[dict[str, Any], Schema(description='Give a period in words, such as "last month"')]
OnlyIf = Annotated[
    str,
    Schema(description='To stay silent otherwise: "rows" if it finds any, or a prompt\'s condition', maxLength=1000),
]
Patterns = Annotated[
    Sequence[str], Schema(description="Each run reads the newest upload of a pattern: sales-*.xlsx", maxItems=10)
]
Approval = Annotated[
    dict[str, Any],
    Schema(
        description="Only if the user wants a write made unasked: {tool, pinned: {argument: value}, "
        "varying: [argument]}. For a change set also max_rows and max_move_percent"
    ),
]


@dataclass(frozen=True)
class ScheduleTools:
    """The writes among these tools are not private, so they ask first: a schedule goes on acting after the chat."""

    schedules: Schedules

    @tool(SERVER, "write", cues=_CUES, composed=("cron", "at", "kind", "target", "only_if"))
    async def create_schedule(
        self,
        call: CallContext,
        kind: Literal["prompt", "workflow", "routine"],
        target: Target,
        cron: Cron | None = None,
        at: At | None = None,
        inputs: Inputs | None = None,
        timezone: Annotated[str | None, Schema(description="Only if it is not the user's own")] = None,
        only_if: OnlyIf = "",
        files: Patterns = (),
        standing_approval: Approval | None = None,
    ) -> Result:
        """Have a prompt, a workflow or a saved routine run regularly, or once at a later time."""
        if call.ctx.caller == SCHEDULE:
            raise Forbidden(_("A schedule cannot make another."))
        if kind == "workflow":  # A model may name it as its tool, or by its label.
            target = target.removeprefix("workflows__").lower().replace(" ", "_")
        draft = Draft(Work(kind=kind, target=target, inputs=inputs or {}), _read_condition(only_if), files)
        scope = await self._read_approval(call, standing_approval) if standing_approval else None
        schedule = await self.schedules.add(call.user, draft, cron, timezone, at=_read_time(at), approval=scope)
        return _as_result(_summary_of(schedule))

    @tool(SERVER, "read", cues=_CUES)
    async def list_schedules(self, call: CallContext) -> Result:
        """List the user's schedules."""
        owned = await self.schedules.list_owned(call.user)
        return _as_result({"schedules": [_summary_of(schedule) for schedule in owned]})

    @tool(SERVER, "write", cues=_CUES)
    async def delete_schedule(self, call: CallContext, id: str) -> Result:
        """Delete a schedule."""
        row = await self._get_row(call, id)
        await self.schedules.remove(call.user, row.id, asking_run_id=call.ctx.run_id)
        return _as_result({"deleted": row.name})

    @tool(SERVER, "write", cues=_CUES_TO_CHANGE, composed=("cron", "at", "prompt", "only_if"))
    async def change_schedule(
        self,
        call: CallContext,
        id: str,
        cron: Cron | None = None,
        at: At | None = None,
        timezone: str | None = None,
        paused: bool | None = None,
        prompt: Annotated[str | None, Schema(pattern=r"\S", maxLength=20_000)] = None,
        inputs: Inputs | None = None,
        only_if: OnlyIf | None = None,
        files: Patterns | None = None,
    ) -> Result:
        """Change or pause a schedule. Give only what is to change."""
        if call.ctx.caller == SCHEDULE:
            raise Forbidden(_("A schedule cannot change a schedule."))
        row = await self._get_row(call, id)
        work = self.schedules.work_of(row)
        if prompt and work.kind != "prompt":
            raise Invalid(_("This schedule runs no prompt."))
        work = work.model_copy(update={"target": prompt or work.target, "inputs": work.inputs | (inputs or {})})
        fields: dict[str, Any] = {
            "work": work,
            "cron": cron,
            "at": _read_time(at),
            "timezone": timezone,
            "paused": paused,
            "files": files,
        }
        if only_if is not None:
            fields["condition"] = _read_condition(only_if)
        is_by_owner = await self.schedules.has_owner_approved(call.user, call.step_id)
        return _as_result(_summary_of(await self.schedules.edit(call.user, row.id, Edit(**fields), is_by_owner)))

    async def _get_row(self, call: CallContext, id: str) -> ScheduleRow:
        found = [row for row in await self.schedules.list_rows(call.user) if id in (row.id, row.name)]
        if len(found) != 1:
            raise Invalid(_("Give the id of one of the user's schedules."))
        return found[0]

    async def _read_approval(self, call: CallContext, given: dict[str, Any]) -> Scope:
        """Reads a standing approval. The model only words it, and the owner gives it by approving this call."""
        if not await self.schedules.has_owner_approved(call.user, call.step_id):
            raise Forbidden(_("Only you can give a standing approval: leave it out here, and give it under Schedules."))
        unknown = given.keys() - (Scope.model_fields.keys() - {"server"})
        if unknown:
            raise Invalid(_("standing_approval has no field named %(name)s.", name=min(unknown)[:100]))
        for write in await self.schedules.grants.list_writes(call.user):
            if alias_for(write.server, write.name) == given.get("tool"):
                names = {"server": write.server, "tool": write.name}
                return validate_as(Scope, {"pinned": {}, "varying": []} | given | names)
        raise NotFound(_("standing_approval: name a tool that changes something, such as mailer__send_mail."))


def _read_time(text: str | None) -> datetime | None:
    if not text:
        return None
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise Invalid(_("at: give a date and a time, such as 2027-01-05T09:00.")) from None


def _read_condition(text: str) -> ReportCondition | None:
    if not text.strip():
        return None
    if text.strip().lower() == "rows":
        return ReportCondition(kind="rows")
    return ReportCondition(kind="words", text=text)


def _summary_of(schedule: Schedule) -> dict[str, object]:
    times = [f"{time:%A %Y-%m-%d %H:%M}" for time in schedule.next_times]
    summary = schedule.model_dump(include={"id", "name", "cron", "timezone"}) | {"next_times": times}
    optional = schedule.model_dump(include={"paused", "condition", "files", "standing_approval", "obstacle"})
    optional["inputs"] = schedule.work.inputs
    return summary | {name: value for name, value in optional.items() if value}


def _as_result(fields: dict[str, object]) -> Result:
    return Result(json.dumps(fields, ensure_ascii=False))
