"""Defines an edit of a schedule, and lays it over what is stored."""

from datetime import datetime

from pydantic import BaseModel, Field

from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.drafts import Draft
from glassdesk.features.schedules.options import Options, ReportCondition
from glassdesk.features.schedules.timing import Timing
from glassdesk.runtime.sessions import MAX_ATTACHED
from glassdesk.text.masking.masker import Masker


class Edit(BaseModel, extra="forbid"):
    """What an edit leaves out stays as it is. A condition of null removes the condition."""

    paused: bool | None = None
    name: str | None = None
    work: Work | None = None
    cron: str | None = Field(None, max_length=200)
    at: datetime | None = None
    timezone: str | None = None
    condition: ReportCondition | None = None
    files: list[str] | None = Field(None, max_length=MAX_ATTACHED)
    may_repeat: list[str] | None = Field(None, max_length=MAX_ATTACHED)
    keep_periods: bool | None = None


def apply_to_timing(edit: Edit, old: Timing) -> Timing:
    timezone = edit.timezone or old.timezone
    if edit.cron is not None or edit.at:
        return Timing.read(edit.cron, edit.at, timezone)
    return Timing.read(old.cron, old.once_at, timezone)


def apply_to_draft(edit: Edit, work: Work, options: Options, masker: Masker) -> Draft:
    """Returns the schedule's work as edited. Its patterns stay in their inputs, unless the edit gives others."""
    new_work = edit.work or work
    is_same_target = new_work.kind == work.kind and (work.kind == "prompt" or new_work.target == work.target)
    patterns = [file.pattern for file in options.files] if is_same_target else []
    files = patterns if work.kind == "prompt" else []
    if is_same_target and work.kind != "prompt":
        # A secret is shown masked, so it comes back masked if the user has left it alone.
        shown = masker.mask_value(work.inputs)
        kept = {name: work.inputs[name] for name in work.inputs if new_work.inputs.get(name) == shown.get(name)}
        inputs = {file.input: file.pattern for file in options.files} | new_work.inputs | kept
        new_work = new_work.model_copy(update={"inputs": inputs})
    if edit.files is not None and edit.files != patterns:
        files = edit.files
    in_use = [*files, *new_work.inputs.values()]
    may_repeat = [file.pattern for file in options.files if file.may_repeat and file.pattern in in_use]
    return Draft(
        work=Work(**dict(new_work)),
        condition=edit.condition if "condition" in edit.model_fields_set else options.condition,
        files=files,
        may_repeat=may_repeat if edit.may_repeat is None else edit.may_repeat,
        keep_periods=options.keep_periods if edit.keep_periods is None else edit.keep_periods,
    )
