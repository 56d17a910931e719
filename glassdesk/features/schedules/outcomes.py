"""Judges how a firing has ended: whether it failed, was rejected or withdrawn, or had nothing to report."""

from dataclasses import dataclass

from glassdesk.core.builtin_servers import DESK
from glassdesk.core.findings import found_nothing, is_sound, nothing_to_report, says_nothing_to_report
from glassdesk.core.i18n import _, using_language
from glassdesk.core.steps import Step
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.options import Options, ReportCondition
from glassdesk.features.schedules.queries import QUIET
from glassdesk.runtime.notices import describe_absence
from glassdesk.store import accounts, records
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.runs import RunRow
from glassdesk.toolbox.toolbox import Toolbox

REJECTED = "rejected"
WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class FiringEnd:
    outcome: str | None = None
    error: str | None = None

    @property
    def was_called_off(self) -> bool:
        return self.outcome in (REJECTED, WITHDRAWN)


def add_condition(message: str, condition: ReportCondition | None) -> str:
    """Tells the model when to report, and how to say that there is nothing."""
    if condition is None:
        return message
    instruction = _(
        "Check first, and report or act only if this holds: %(condition)s\n"
        "If you have checked and it does not hold, change nothing and answer with just these words: %(answer)s\n"
        "If you could not check, say why.",
        condition=condition.text or _("The check finds at least one row."),
        answer=nothing_to_report(),
    )
    return f"{message}\n\n{instruction}"


@dataclass(frozen=True)
class Outcomes:
    db: Database
    toolbox: Toolbox

    async def judge(self, schedule: ScheduleRow, firing: FiringRow, run: RunRow | None) -> FiringEnd:
        if firing.is_over or firing.error or run is None or not run.ending:
            return FiringEnd(firing.outcome, firing.error)
        for step in await self.db.run(queries.list_rejections, run.id):
            # A routine fails with the words of the rejection. Any other error is a failure of its own.
            if not run.error or (step.result and step.result in run.error):
                is_withdrawn = (step.approval or {}).get("withdrawn")
                return FiringEnd(WITHDRAWN if is_withdrawn else REJECTED)
        condition = Options.of(schedule, self.db.vault).condition
        if condition and run.ending == "done":
            record = await self.db.run(records.load_run, run.user_id, run.id)
            with using_language(run.language):
                if _has_nothing_to_report(record, condition) and not await self._has_warned(schedule, record):
                    return FiringEnd(QUIET)
        return FiringEnd(error=run.error)

    async def _has_warned(self, schedule: ScheduleRow, record: RunRecord) -> bool:
        """Tells whether the run has a notice, other than of a server that is off and that the schedule never used."""
        notices = " ".join(message.text for message in record.messages if message.role == "notice")
        if not notices:
            return False
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)
        used = await self.db.run(queries.list_used_servers, schedule.id)
        for server in self.toolbox.unavailable(owner):
            if server.status == "off" and server.name not in used:
                notices = notices.replace(describe_absence(server), "")
        return bool(notices.strip())


def _has_nothing_to_report(record: RunRecord, condition: ReportCondition) -> bool:
    """Tells whether the run made a whole and sound check, changed nothing, asked nobody, and found nothing."""
    calls = [Step.model_validate(step) for step in record.steps if step.kind == "tool"]
    has_checked = any(call.server != DESK for call in calls) and all(map(is_sound, calls))
    if not has_checked or any(call.may_have_written or call.approval for call in calls):
        return False
    if condition.kind == "words":
        return says_nothing_to_report(record.answer)
    # The code of a workflow can say so itself, while a model's word does not overrule the rows.
    is_said_by_code = record.run.assistant is None and says_nothing_to_report(record.answer)
    return is_said_by_code or found_nothing(calls)
