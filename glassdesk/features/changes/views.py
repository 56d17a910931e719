"""Makes what a person may see of a stored change set and of its rows. All that is shown is masked here."""

from typing import Any

from glassdesk.core.changes import ROW_FLAGS
from glassdesk.features.changes.details import Notes, RowDetails
from glassdesk.features.changes.queries import Visible
from glassdesk.features.changes.shapes import ChangeSet, FieldView, Row, UnaskedView
from glassdesk.store import changes
from glassdesk.store.db.vault import Vault
from glassdesk.store.tables.changes import ChangeItemRow
from glassdesk.text.masking.masker import Masker

_COPIED = {"id", "run_id", "thread_id", "server", "tool", "reason", "kind", "source", "state", "created_at"}


def describe_change(visible: Visible, masker: Masker) -> ChangeSet:
    change = visible.change
    tallies = {
        name: tally for name, tally in change.tallies.items() if visible.groups is None or name in visible.groups
    }
    counts = changes.count_statuses(tallies)
    flags = {flag: sum(tally.get(flag, 0) for tally in tallies.values()) for flag in ROW_FLAGS}
    notes = Notes(**change.notes)
    return ChangeSet(
        **{name: getattr(change, name) for name in _COPIED},
        counts=counts,
        row_count=sum(counts.values()),
        flags={flag: count for flag, count in flags.items() if count},
        approvers={name: tally["planned"] for name, tally in tallies.items() if tally.get("planned")},
        owner=visible.owner,
        words=masker.mask_text(visible.words),
        no_reader=notes.no_reader,
        undo=notes.undo,
        simulated=notes.is_simulated,
        may_be_a_lookup=notes.may_be_a_lookup,
        pause=notes.pause if change.state != "ended" else "",
    )


def describe_row(row: ChangeItemRow, vault: Vault, masker: Masker, is_for_owner: bool) -> Row:
    """Describes a row. Anyone but its owner gets only the fields that it sets, and not the rest of its record."""
    details = RowDetails.open(row.sealed, vault)
    masker = masker.with_known(details.secrets).with_secrets_of(details.exact_arguments)
    # What a person or a model wrote is shown whole. An undo's values come from the record, secrets and all.
    is_from_record = details.undone_arguments is not None
    arguments = masker.mask_value(details.arguments) if is_from_record else masker.mask_arguments(details.arguments)
    may_hold_secrets = is_from_record or details.exact is not None
    fields = [_describe_field(field, masker, may_hold_secrets) for field in details.fields]

    was_sent = row.is_sent or details.after is not None
    before = details.checked if was_sent and details.checked is not None else details.shown
    after = details.after
    unasked = []
    moved = []
    if is_for_owner:
        before, after = masker.mask_value([before, after])
        unasked = [_describe_other_field(each, masker) for each in details.unasked]
        moved = [_describe_other_field(each, masker) for each in details.moved]
    else:
        before = before and {_name_of(field): field.now for field in fields if field.is_read}
        after = after and {_name_of(field): field.after for field in fields if field.is_read}

    return Row(
        number=row.number,
        arguments=arguments,
        before=before,
        after=after,
        status=row.status,
        result=row.result,
        name=row.name,
        approvers=row.approvers,
        flags=[flag for flag in ROW_FLAGS if getattr(row, flag)],
        warnings=details.warnings,
        fields=fields,
        unasked=unasked,
        moved=moved,
    )


def _describe_other_field(change: dict[str, Any], masker: Masker) -> UnaskedView:
    return UnaskedView(**_mask_values(change, change["label"], ("before", "after"), masker))


def _describe_field(field: dict[str, Any], masker: Masker, may_hold_secrets: bool) -> FieldView:
    name = field["argument"].rpartition(".")[2]
    masked = _mask_values(field, name, ("now", "found", "after"), masker)
    mask = masker.mask_value if may_hold_secrets else masker.mask_arguments
    masked["requested"] = next(iter(mask({name: field["requested"]}).values()))
    masked["record"] = field["record"] and masker.mask_text(field["record"])
    return FieldView(**masked)


def _mask_values(holder: dict[str, Any], name: str, keys: tuple[str, ...], masker: Masker) -> dict[str, Any]:
    """Masks some values as those of a field with this name, since it is often the name that tells a secret."""
    masked = masker.mask_value([{name: holder.get(key)} for key in keys])
    return holder | {key: next(iter(each.values())) for key, each in zip(keys, masked, strict=True)}


def _name_of(field: FieldView) -> str:
    name = field.argument.rpartition(".")[2]
    return f"{field.record}: {name}" if field.record else name
