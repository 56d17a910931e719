"""Marks doubtful work in a restored database, since the install may have gone on after its backup was made."""

import json

from sqlmodel import Session, col, select

from glassdesk.core.i18n import _, using_language
from glassdesk.core.steps import OPEN
from glassdesk.store import preferences, runs
from glassdesk.store.db.config_version import remember
from glassdesk.store.db.transactions import glancing
from glassdesk.store.tables.runs import IS_OPEN, RunRow, StepRow

_RESTORED_RUNS = "restored_runs"


def describe_restored() -> str:
    return _("This was restored from a backup, and may have been sent since that was made. Check before you approve.")


def mark_restored_work(session: Session, due_run_ids: list[str]) -> None:
    """Marks all work that was open or has come due since, so that none of it is silently done a second time."""
    run_ids = {*runs.list_open_ids(session), *due_run_ids}
    preferences.put(session, _RESTORED_RUNS, json.dumps(sorted(run_ids)))

    open_steps = select(StepRow, RunRow.language).join(RunRow).where(IS_OPEN, col(StepRow.status).in_(OPEN))
    for step, language in session.exec(open_steps).all():
        if step.approved_by:  # it would be sent without asking again, so this makes it end as unknown
            step.may_have_written = True
        elif step.approval:
            with using_language(language):
                warnings = dict.fromkeys([describe_restored(), *step.approval.get("warnings", [])])
            step.approval = step.approval | {"warnings": list(warnings)}


@glancing
def is_restored(session: Session, run_id: str) -> bool:
    def read() -> frozenset[str]:
        return frozenset(json.loads(preferences.get(session, _RESTORED_RUNS) or "[]"))

    return run_id in remember(session, _RESTORED_RUNS, read)
