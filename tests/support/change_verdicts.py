"""Judges the rows of a change set by the server's own ledger."""

FAULTS = (
    "sent twice",
    "sent without approval",
    "sent without a check",
    "edit overwritten",
    "false status",
    "false undo",
    "too many unknown",
)


def find_faults(row, events, approved_at, is_ticked):
    """`events` are those of the row's record. They begin where the set's own do, or where an undo's row was written."""
    own = [event for event in events if event.kind != "read" or event.place > approved_at]
    received = [event for event in own if event.kind == "received"]
    if len(received) > 1:
        yield "sent twice"
    if any(not is_ticked or each.place <= approved_at or each.cost != row["arguments"]["cost"] for each in received):
        yield "sent without approval"
    if not _is_true(row["status"], [event.kind for event in own if event.kind != "read"]):
        yield "false status"
    if not received:
        return

    checks = [event.place for event in own if event.kind == "read" and event.place < received[0].place]
    if not checks:
        yield "sent without a check"
    elif any(event.kind == "edited" and event.place < checks[-1] for event in own):
        yield "edit overwritten"


def was_edited_in_the_gap(events):
    """Tells whether a write replaced an edit. If that is no fault, the edit came between the check and the write."""
    changes = [event.kind for event in events if event.kind in ("edited", "written")]
    return "written" in changes and changes[0] == "edited"


def _is_true(status, kinds):
    if status == "unknown":  # it claims nothing, so only the number of such rows is judged
        return True
    if status == "applied":
        return "written" in kinds
    if status == "sent":
        return "written" in kinds or "refused" in kinds
    if status == "unconfirmed":
        return "refused" in kinds or ("written" in kinds and "edited" in kinds[kinds.index("written") :])
    if status == "stale":
        return "edited" in kinds and "received" not in kinds
    return status == "skipped" and "received" not in kinds
