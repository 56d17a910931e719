"""Puts a change to the set-up into words."""

from typing import Any

from glassdesk.core.i18n import _
from glassdesk.features.audit.queries import SetupLogEntry
from glassdesk.web.views.wording import as_plain_text

# An empty list is not among these: as a list of groups it means nobody, where None means everyone.
_NOTHING = (None, "")


def action_words() -> dict[str, str]:
    return {
        "server.add": _("Added a server"),
        "server.change": _("Changed a server"),
        "server.remove": _("Removed a server"),
        "tool.change": _("Changed a tool's settings"),
        "tool.reset": _("Removed a tool's settings"),
        "tool.accept": _("Accepted a changed tool"),
        "reader.change": _("Changed how a tool is read back or undone"),
        "reader.reset": _("Reset how a tool is read back or undone"),
        "rule.add": _("Added a rule"),
        "rule.change": _("Changed or moved a rule"),
        "rule.remove": _("Removed a rule"),
        "controls.change": _("Changed the controls"),
        "user.add": _("Added a user"),
        "user.change": _("Changed a user"),
        "user.remove": _("Deleted a user"),
        "password.set": _("Set a password"),
        "user.import": _("Imported users from a file"),
        "invitation.add": _("Made an invitation"),
        "invitation.remove": _("Ended an invitation"),
        "invitation.use": _("Used an invitation"),
        "budget.add": _("Gave a group a budget"),
        "budget.change": _("Changed a group's budget"),
        "budget.remove": _("Removed a group's budget"),
        "share.add": _("Shared a chat"),
        "share.remove": _("Withdrew a shared chat"),
        "share.copy": _("Copied a shared chat"),
        "token.add": _("Made a token"),
        "token.remove": _("Revoked a token"),
        "model.change": _("Chose a model"),
        "model.remove": _("Removed a model"),
        "offer.add": _("Offered a model"),
        "offer.change": _("Changed an offered model"),
        "offer.remove": _("Withdrew a model"),
        "model_access.change": _("Changed who gets which models or providers"),
        "database.add": _("Connected a database"),
        "database.change": _("Changed who gets a database"),
        "database.remove": _("Disconnected a database"),
        "collection.add": _("Shared a collection, or gave it a folder"),
        "collection.change": _("Changed a shared collection"),
        "collection.remove": _("Withdrew or deleted a shared collection"),
        "channel.add": _("Added an address for notices"),
        "channel.change": _("Changed what notices show"),
        "channel.remove": _("Removed an address for notices"),
        "assistant.add": _("Added an assistant"),
        "assistant.change": _("Changed an assistant"),
        "assistant.remove": _("Removed an assistant"),
        "letterhead.add": _("Added a letterhead"),
        "letterhead.change": _("Replaced the letterhead"),
        "letterhead.remove": _("Removed the letterhead"),
        "standing_approval.add": _("Gave a standing approval"),
        "standing_approval.change": _("Changed a standing approval"),
        "standing_approval.remove": _("Ended a standing approval"),
        "workflow.change": _("Changed who gets a workflow"),
        "sample_company.add": _("Brought back the sample company"),
        "sample_company.remove": _("Removed the sample company"),
        "sample_data.reset": _("Reset the sample data"),
        "backup.restore": _("Restored a backup"),
        "audit.erase": _("Erased entries"),
        "audit.prune": _("Deleted old entries"),
        "audit.gap": _("Found a gap in the log"),
        "audit.fault": _("Found a fault in the log"),
        "audit.acknowledge": _("Acknowledged a fault"),
    }


def differences_in(entry: SetupLogEntry) -> list[tuple[str, str | None, str | None]]:
    """Returns each field that differs, with its text before and after. A side that did not exist has None."""
    before = _fields_of(entry.before or {})
    after = _fields_of(entry.after or {})
    found = []
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if old == new or (old in _NOTHING and new in _NOTHING):
            continue
        old_text = None if entry.before is None else as_text(old)
        new_text = None if entry.after is None else as_text(new)
        found.append((name, old_text, new_text))
    return found


def _fields_of(state: dict[str, Any]) -> dict[str, Any]:
    """Lifts the parts of a server's configuration to the top level, so that a change shows only its own part."""
    config = state.get("config") or {}
    return {name: value for name, value in state.items() if name != "config"} | config


def as_text(value: object) -> str:
    if value in _NOTHING:
        return "—"
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if value and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return as_plain_text(value)
