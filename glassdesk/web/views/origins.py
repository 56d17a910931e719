"""Says where each argument of a call came from, for the person who is asked to approve it."""

from glassdesk.core.context import TOUR
from glassdesk.core.i18n import _
from glassdesk.core.steps import Origin, Step


def describe_origins(step: Step, requester: str = "") -> list[tuple[str, str]]:
    """Returns the origin of each argument in words, and whether that is "sure" or "doubtful".

    `requester` is given when the reader is not the user who asked for the call.
    """
    origins = step.approval.origins if step.approval else {}
    return [_describe(origins.get(name), requester) for name in step.arguments]


def _describe(origin: Origin | None, requester: str) -> tuple[str, str]:
    if origin is None:
        return "", "sure"
    if origin.note:
        return origin.note, "doubtful"
    if origin.source is None:
        return _("nowhere in this conversation"), "doubtful"
    if origin.source == "user":
        if requester:
            return _("from %(name)s's message", name=requester), "sure"
        return _("from your message"), "sure"
    if origin.source == TOUR:
        return _("from the tour"), "sure"
    if origin.source == "routine":
        return _("as saved in the routine"), "sure"
    if origin.source == "edit":
        return _("edited by %(name)s", name=origin.title), "sure"
    if origin.untrusted:
        return _("from %(step)s, an untrusted source", step=origin.title), "doubtful"
    return _("from %(step)s", step=origin.title), "sure"
