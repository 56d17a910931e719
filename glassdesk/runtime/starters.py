"""Says which starters a user is offered, on any face."""

from glassdesk.agent.assistants import Starter
from glassdesk.agent.library import Library
from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.store.access import AccessSnapshot


def is_offered(starter: Starter, library: Library, access: AccessSnapshot) -> bool:
    """Tells whether the user has all that the starter needs."""
    if library.is_sample_starter(starter) and not access.has_samples:
        return False
    if starter.server and not _has(access, starter.server):
        return False
    if not starter.workflow:
        return True
    if starter.workflow not in library.workflows or not _has(access, WORKFLOWS, starter.workflow):
        return False
    return access.gives_workflow(starter.workflow, starter.workflow in library.sample_workflows)


def _has(access: AccessSnapshot, server: str, tool: str = "") -> bool:
    return bool(access.switches.get(server)) and not access.leaves_out(server, tool)
