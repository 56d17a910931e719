"""Builds Glassdesk: the kernel, and then each feature. No other module below the faces names them all."""

from glassdesk.agent.desk_tools import DeskTools
from glassdesk.core.settings import Settings
from glassdesk.features.apps import feature as apps
from glassdesk.features.audit import feature as audit
from glassdesk.features.changes import feature as changes
from glassdesk.features.changes.browsing import feature as change_browsing
from glassdesk.features.changes.readers import feature as readers
from glassdesk.features.changes.service import Changes
from glassdesk.features.checklist import feature as checklist
from glassdesk.features.costs import feature as costs
from glassdesk.features.data import feature as data
from glassdesk.features.evals import feature as evals
from glassdesk.features.history import feature as history
from glassdesk.features.inbox import feature as inbox
from glassdesk.features.knowledge import feature as knowledge
from glassdesk.features.mail import feature as mail
from glassdesk.features.memories import feature as memories
from glassdesk.features.models import feature as models
from glassdesk.features.notices import feature as notices
from glassdesk.features.nutrition import feature as nutrition
from glassdesk.features.policy import feature as policy
from glassdesk.features.projects import feature as projects
from glassdesk.features.ratings import feature as ratings
from glassdesk.features.reports import feature as reports
from glassdesk.features.routines import feature as routines
from glassdesk.features.samples import feature as samples
from glassdesk.features.schedules import feature as schedules
from glassdesk.features.schedules.stage import covers_change_set, standing_approval
from glassdesk.features.servers import feature as servers
from glassdesk.features.sharing import feature as sharing
from glassdesk.features.tables import feature as tables
from glassdesk.features.tour import feature as tour
from glassdesk.features.tour.restrictions import restrict_tour
from glassdesk.features.uploads import feature as uploads
from glassdesk.features.uploads.inline_uploads import inline_uploads
from glassdesk.features.users import feature as users
from glassdesk.features.web_search import feature as web_search
from glassdesk.features.workflows import feature as workflows
from glassdesk.gate.pipeline import Slots
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def _desk_tools(runtime: Runtime) -> Feature:
    """Adds the agent's own tools, with which it finds more tools and reads on in a long result."""
    return Feature(tools=tools_of(DeskTools(runtime.db, runtime.gate, runtime.search, runtime.models)))


# A feature can ask for the services of those before it. Built-in tools are listed in this order too.
FEATURES = [
    memories.build,
    _desk_tools,
    uploads.build,
    knowledge.build,
    data.build,
    reports.build,
    tables.build,
    mail.build,
    web_search.build,
    nutrition.build,
    readers.build,
    changes.build,
    change_browsing.build,
    routines.build,
    schedules.build,
    policy.build,
    servers.build,
    samples.build,
    workflows.build,
    apps.build,
    models.build,
    inbox.build,
    notices.build,
    history.build,
    sharing.build,
    projects.build,
    evals.build,
    ratings.build,
    users.build,
    costs.build,
    audit.build,
    tour.build,
    checklist.build,
]

GATE_SLOTS = Slots(restrict_access=restrict_tour, standing_approval=standing_approval, inline_uploads=inline_uploads)


def build_runtime(settings: Settings) -> Runtime:
    runtime = Runtime(settings, GATE_SLOTS)
    for build in FEATURES:
        runtime.add(build(runtime))
    runtime.service(Changes).covers.append(covers_change_set)
    return runtime
