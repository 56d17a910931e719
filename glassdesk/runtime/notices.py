"""Words the notices with which Glassdesk itself, and not the model, says what is unavailable."""

from glassdesk.agent.tool_selector import are_many
from glassdesk.core.i18n import _
from glassdesk.core.tools import proper_name
from glassdesk.core.users import User
from glassdesk.inference.embeddings import Embeddings
from glassdesk.toolbox.server import Server
from glassdesk.toolbox.toolbox import Toolbox


def describe_absence(server: Server) -> str:
    name = proper_name(server.name)
    if server.status == "off":
        return _("%(server)s is switched off, so its tools cannot be used.", server=name)
    if server.status == "down":
        return _("%(server)s is down, so its tools cannot be used.", server=name)
    return _("%(server)s is still connecting.", server=name)


def describe_absences(user: User, toolbox: Toolbox, embeddings: Embeddings) -> str:
    """Says which of the user's servers, and whether the search by meaning, cannot be used. It is mostly empty."""
    sentences = [describe_absence(server) for server in toolbox.unavailable(user)]
    if embeddings.is_absent and are_many(toolbox.tools(user)):
        sentences.append(embeddings.caveat)
    return " ".join(sentences)
