"""Words the question that is asked before a server is removed."""

from glassdesk.core.i18n import _
from glassdesk.core.tools import label
from glassdesk.features.servers.dependants import Dependants
from glassdesk.toolbox.server import Server
from glassdesk.web.views.wording import describe_policies

# A line names at most this many, since a browser cuts a long question off.
MAX_NAMES = 8


def question_for(server: Server, dependants: Dependants) -> str:
    paragraphs = [_("Remove %(name)s for everyone?", name=server.name)]
    losses = _describe_losses(server, dependants)
    if losses:
        paragraphs.append(_as_bullets(_("These go with it, and do not come back if it is added again:"), losses))
    failures = _describe_failures(dependants)
    if failures:
        paragraphs.append(_as_bullets(_("These use it, and will fail without it:"), failures))
    return "\n\n".join(paragraphs)


def _describe_losses(server: Server, dependants: Dependants) -> list[str]:
    lines = []
    denying = [str(rule) for rule in dependants.rules if rule.policy == "deny"]
    others = [f"{describe_policies()[rule.policy]}: {rule}" for rule in dependants.rules if rule.policy != "deny"]
    if denying:
        lines.append(_("Deny rules (%(n)d): %(names)s", n=len(denying), names=_join_first(denying)))
    if dependants.denied_tools:
        denied = [label(tool) for tool in dependants.denied_tools]
        lines.append(_("Tools set to Deny (%(n)d): %(names)s", n=len(denied), names=_join_first(denied)))
    if others:
        lines.append(_("Other rules (%(n)d): %(names)s", n=len(others), names=_join_first(others)))
    if dependants.tools_with_settings:
        lines.append(_("Tools with settings of their own: %(n)d", n=dependants.tools_with_settings))
    if dependants.is_marked_untrusted:
        lines.append(_("Its mark as untrusted"))
    if server.audience is not None:
        lines.append(_("The choice of who gets it"))
    if dependants.credentials:
        lines.append(_("Users' own credentials: %(n)d", n=dependants.credentials))
    return lines


def _describe_failures(dependants: Dependants) -> list[str]:
    lines = []
    if dependants.routines:
        lines.append(_("Routines: %(n)d", n=dependants.routines))
    if dependants.schedules:
        lines.append(_("Schedules: %(n)d", n=dependants.schedules))
    return lines


def _join_first(names: list[str]) -> str:
    shown = names[:MAX_NAMES]
    if len(names) > MAX_NAMES:
        shown.append("…")
    return "; ".join(shown)


def _as_bullets(heading: str, lines: list[str]) -> str:
    return "\n• ".join([heading, *lines])
