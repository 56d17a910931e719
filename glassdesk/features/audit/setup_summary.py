"""Says in a few words what an entry of the set-up log has changed, for the line that shows before it is opened."""

from glassdesk.features.audit.setup_wording import differences
from glassdesk.store.audit.setup_log import SetupLogEntry
from glassdesk.web.views.card_values import shortened

FIELDS_SHOWN = 3

# These fields tell one such thing from another, where the entry's target does not.
_NAMING = {"standing_approval": ("server", "tool", "schedule"), "rule": ("policy", "approvers"), "token": ("kind",)}


def gist_of(entry: SetupLogEntry) -> str:
    kind = entry.action.partition(".")[0]
    state = entry.after or entry.before or {}
    naming = {name: state[name] for name in _NAMING.get(kind, ()) if state.get(name)}
    parts = {name: shortened(str(value)) for name, value in naming.items()}
    changes = _changes_in(entry) if entry.action.endswith(".change") else {}
    parts |= dict(list(changes.items())[:FIELDS_SHOWN])
    words = [f"{shortened(name)}: {text}" for name, text in parts.items()]
    if len(changes) > FIELDS_SHOWN:
        words.append("…")
    return " · ".join(words)


def _changes_in(entry: SetupLogEntry) -> dict[str, str]:
    changes = {}
    for name, before, after in differences(entry):
        changes[name] = " → ".join(shortened(text) for text in (before, after) if text is not None)
    return changes
