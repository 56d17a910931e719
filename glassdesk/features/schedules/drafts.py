"""Checks what a user asks a schedule to do, and puts it into the form in which it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glassdesk.core.errors import Invalid, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.routines import queries as routine_queries
from glassdesk.features.routines.checks import today_of
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import PreparedWork, Runnable, Work
from glassdesk.features.schedules import newest_files, periods
from glassdesk.features.schedules.options import FilePattern, Options, ReportCondition
from glassdesk.features.schedules.outcomes import add_condition
from glassdesk.runtime.sessions import MESSAGE_LIMIT, too_long_message
from glassdesk.store.files import list_uploads


@dataclass(frozen=True)
class Draft:
    """A draft is the work of a schedule as its user gives it."""

    work: Work
    condition: ReportCondition | None = None
    files: Sequence[str] = ()  # These patterns fill the file inputs in order, or are attached to a message.
    may_repeat: Sequence[str] = ()  # These patterns may give the same file at several firings.
    keep_periods: bool = False


async def check_draft(launcher: Launcher, user: User, draft: Draft, repeats: bool) -> tuple[PreparedWork, Options]:
    """Returns the work without its files, and with its periods in words if the schedule `repeats`."""
    work = draft.work
    check_condition(work, draft.condition)
    form = await get_form(launcher, user, work)
    uploads = await launcher.db.run(list_uploads, user.id)
    patterns = newest_files.assign_patterns(work, form, draft.files, uploads)
    if not set(draft.may_repeat) <= set(patterns.values()):
        raise Invalid(_("may_repeat: name only patterns of this schedule's files."))
    inputs = {name: value for name, value in work.inputs.items() if name not in patterns}
    if repeats and not draft.keep_periods:
        inputs = periods.follow_firings(form, inputs, today_of(user))
    prepared = await launcher.prepare(user, work.model_copy(update={"inputs": inputs}), checks_files=False)
    files = [
        FilePattern(input=name, pattern=pattern, may_repeat=pattern in draft.may_repeat)
        for name, pattern in patterns.items()
    ]
    return prepared, Options(condition=draft.condition, files=files, keep_periods=draft.keep_periods)


def check_condition(work: Work, condition: ReportCondition | None) -> None:
    if work.kind == "prompt" and len(add_condition(work.target, condition)) >= MESSAGE_LIMIT:
        raise TooLarge(too_long_message())
    if work.kind != "prompt" and condition and condition.kind == "words":
        raise Invalid(_("condition: only a message can have one in words. A routine or a workflow reports on rows."))


async def get_form(launcher: Launcher, user: User, work: Work) -> dict[str, Any]:
    """Returns the schema of the work's inputs. It has none for a message, or for work that the launcher refuses."""
    runnable = await find_runnable(launcher, user, work)
    return runnable.form if runnable else {"properties": {}}


async def find_runnable(launcher: Launcher, user: User, work: Work) -> Runnable | None:
    if work.kind == "prompt":
        return None
    target = work.target
    if work.kind == "routine":
        try:
            target = (await launcher.db.run(routine_queries.get_visible, user, work.target)).id
        except NotFound:
            return None
    runnables = await launcher.list_runnables(user)
    return next((each for each in runnables if (each.kind, each.id) == (work.kind, target)), None)
