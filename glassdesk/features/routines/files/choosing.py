"""Finds the file for each file input of a run, and refuses a run that may not read the file which its user means.

Throughout, `uploads` are all of the user's uploads, newest first. Call `choose_files` in a thread.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label
from glassdesk.features.routines.files.matching import Gap, match_tables
from glassdesk.features.routines.inputs import Input
from glassdesk.features.routines.plan import RoutinePlan, TableMove, is_prose
from glassdesk.features.routines.values.figures import has_a_date
from glassdesk.features.routines.values.periods import is_relative
from glassdesk.store.files import fold_file_name
from glassdesk.store.opened_files import find, find_with_table
from glassdesk.store.tables.files import UploadRow

# So many of the newest uploads are compared with a routine's usual file.
MAX_COMPARED = 30


@dataclass(frozen=True)
class ChosenFiles:
    by_input: dict[str, UploadRow]
    moves: list[TableMove]
    gaps: list[Gap]


def find_newest(name: str, uploads: list[UploadRow]) -> UploadRow | None:
    """Finds the newest upload that was given this name, or else the one that has this id, name or table."""
    wanted = fold_file_name(name)
    same_name = next((each for each in uploads if each.given_name.casefold() == wanted), None)
    found = same_name or find(uploads, name)
    if found:
        return found
    with_table = find_with_table(uploads, wanted)
    return find_newest(with_table.given_name, uploads) if with_table else None


def assign_files(plan: RoutinePlan, given: Arguments, attached: Sequence[UploadRow]) -> Arguments:
    """Returns the given inputs, with the attached files in those file inputs that were not given, in their order."""
    inputs = dict(given)
    unused = list(attached)
    for each in plan.file_inputs:
        named = find(unused, str(given.get(each.name, "")))
        if named:
            inputs[each.name] = named.id
            unused.remove(named)
    empty = [each.name for each in plan.file_inputs if each.name not in inputs]
    return inputs | {name: upload.id for name, upload in zip(empty, unused, strict=False)}


def choose_files(plan: RoutinePlan, given: Arguments, uploads: list[UploadRow]) -> ChosenFiles:
    chosen = ChosenFiles({}, [], [])
    for each in plan.file_inputs:
        name = str(given.get(each.name, each.default))
        upload = find_newest(name, uploads)
        if upload is None:
            raise Invalid(
                _(
                    "This routine needs a file as %(input)s, and you have none named %(name)s. Attach, choose or "
                    "upload yours.",
                    input=label(each.name),
                    name=name[:100],
                )
            )
        moves, gaps = match_tables(plan, each.tables, upload, given)
        chosen.by_input[each.name] = upload
        chosen.moves.extend(moves)
        chosen.gaps.extend(gaps)
    return chosen


def check_files(plan: RoutinePlan, given: Arguments, chosen: ChosenFiles, uploads: list[UploadRow]) -> None:
    if chosen.gaps:
        raise Invalid(" ".join([*(gap.message for gap in chosen.gaps), _("Nothing was run.")]))
    read = list(chosen.by_input.values())
    for each in plan.file_inputs:
        upload = chosen.by_input[each.name]
        if each.upload_id and upload.id != each.upload_id:
            _check_dates_given(plan, given, upload)
        if each.name not in given:
            _check_no_successor(plan, each, upload, [other for other in uploads if other not in read])


def _check_dates_given(plan: RoutinePlan, given: Arguments, upload: UploadRow) -> None:
    """Raises if a new file would be filtered by the dates of the recorded one."""
    filtering = {binding.input for binding in plan.bindings if not is_prose(binding.at)}
    for each in plan.inputs:
        if each.name in given or each.name not in filtering or each.is_confirmed:
            continue
        usual = str(each.default)
        is_fixed_period = each.kind == "period" and not is_relative(usual)
        if is_fixed_period or (each.kind == "value" and has_a_date(usual)):
            raise Invalid(
                _(
                    "This routine was recorded on another file, for %(value)s. Give %(input)s for %(file)s too.",
                    value=usual,
                    input=label(each.name),
                    file=upload.name,
                )
            )


def _check_no_successor(plan: RoutinePlan, plan_input: Input, usual: UploadRow, others: list[UploadRow]) -> None:
    """Raises if no file was named, while a newer one than the usual one has the same columns."""
    for other in others[:MAX_COMPARED]:
        if other.created_at <= usual.created_at:
            return
        moves, gaps = match_tables(plan, plan_input.tables, other, {})
        recorded = {table.name: table.columns for table in plan_input.tables}
        if not gaps and any(move.columns and len(move.columns) == len(recorded[move.old]) for move in moves):
            raise Conflict(
                _(
                    "This would read %(old)s, but %(new)s is newer and has the same columns, so nothing was run. "
                    "Attach or choose the file that you mean.",
                    old=usual.name,
                    new=other.name,
                )
            )
