"""Says in a few words what an entry of the set-up log has changed, for the line that shows before it is opened."""

from glassdesk.core.tools import label
from glassdesk.features.audit.queries import SetupLogEntry
from glassdesk.features.audit.setup_wording import as_text, differences_in
from glassdesk.web.views.card_values import shorten

FIELDS_SHOWN = 3

# An entry's target does not say which standing approval, rule, token or share is meant. These fields do.
_NAMING = {
    "standing_approval": ("server", "tool", "schedule"),
    "rule": ("policy", "approvers"),
    "token": ("kind",),
    "share": ("users", "groups", "owner"),
    "budget": ("cost", "tokens"),
}


def gist_of(entry: SetupLogEntry) -> str:
    kind = entry.action.partition(".")[0]
    state = entry.after or entry.before or {}
    naming = {name: state[name] for name in _NAMING.get(kind, ()) if state.get(name)}
    parts = {name: shorten(as_text(value)) for name, value in naming.items()}
    changes = _changes_in(entry)
    parts |= dict(list(changes.items())[:FIELDS_SHOWN])
    words = [f"{shorten(label(name))}: {text}" for name, text in parts.items()]
    if len(changes) > FIELDS_SHOWN:
        words.append("…")
    return " · ".join(words)


def _changes_in(entry: SetupLogEntry) -> dict[str, str]:
    if not entry.action.endswith(".change"):
        return {}
    changes = {}
    for name, before, after in differences_in(entry):
        changes[name] = " → ".join(shorten(text) for text in (before, after) if text is not None)
    return changes
