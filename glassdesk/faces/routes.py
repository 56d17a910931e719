"""Lists the features' routers, and the links to their pages. Routes are tried, and documented, in this order."""

from glassdesk.core.i18n import _
from glassdesk.faces.api import chat, generate, health, metrics, runs
from glassdesk.features.apps.pages import consent as app_consent
from glassdesk.features.apps.pages import frames as app_frames
from glassdesk.features.assistants import api as assistants_api
from glassdesk.features.assistants import pages as assistants_pages
from glassdesk.features.audit import api as audit_api
from glassdesk.features.audit.pages import log, overview
from glassdesk.features.changes import api as changes_api
from glassdesk.features.changes.pages import history as change_pages
from glassdesk.features.changes.pages import new as new_change_pages
from glassdesk.features.changes.pages import parts as change_parts
from glassdesk.features.changes.readers import api as readers_api
from glassdesk.features.changes.readers import pages as readers_pages
from glassdesk.features.checklist import pages as checklist_pages
from glassdesk.features.costs import api as costs_api
from glassdesk.features.costs import pages as costs_pages
from glassdesk.features.data import api as data_api
from glassdesk.features.data import pages as data_pages
from glassdesk.features.evals import api as evals_api
from glassdesk.features.history import api as history_api
from glassdesk.features.history import pages as history_pages
from glassdesk.features.inbox import api as inbox_api
from glassdesk.features.inbox import pages as inbox_pages
from glassdesk.features.knowledge import api as knowledge_api
from glassdesk.features.knowledge import pages as knowledge_pages
from glassdesk.features.mail import api as mail_api
from glassdesk.features.memories import api as memories_api
from glassdesk.features.memories import pages as memories_pages
from glassdesk.features.models import api as models_api
from glassdesk.features.models import pages as models_pages
from glassdesk.features.notices import api as notices_api
from glassdesk.features.notices import pages as notices_pages
from glassdesk.features.policy import api as policy_api
from glassdesk.features.policy.pages import controls, rules
from glassdesk.features.projects import api as projects_api
from glassdesk.features.projects import pages as projects_pages
from glassdesk.features.ratings import api as ratings_api
from glassdesk.features.ratings import pages as ratings_pages
from glassdesk.features.reports import api as reports_api
from glassdesk.features.reports import pages as reports_pages
from glassdesk.features.routines import api as routines_api
from glassdesk.features.routines import pages as routines_pages
from glassdesk.features.samples import api as samples_api
from glassdesk.features.samples import pages as samples_pages
from glassdesk.features.schedules import api as schedules_api
from glassdesk.features.schedules.pages import approval as schedule_approval_pages
from glassdesk.features.schedules.pages import editing as schedule_editing_pages
from glassdesk.features.schedules.pages import listing as schedules_pages
from glassdesk.features.servers.api import servers as servers_api
from glassdesk.features.servers.api import tools as tools_api
from glassdesk.features.servers.pages import effects, oauth, server_form, server_page, servers, tool_settings, try_tool
from glassdesk.features.sharing import api as sharing_api
from glassdesk.features.sharing import pages as sharing_pages
from glassdesk.features.tables import api as tables_api
from glassdesk.features.tour import api as tour_api
from glassdesk.features.uploads import api as uploads_api
from glassdesk.features.uploads import pages as uploads_pages
from glassdesk.features.uploads import table_pages as uploads_table_pages
from glassdesk.features.users import api as users_api
from glassdesk.features.users.importing import api as user_import_api
from glassdesk.features.users.importing import pages as user_import_pages
from glassdesk.features.users.invitations import api as invitations_api
from glassdesk.features.users.invitations import pages as invitations_pages
from glassdesk.features.users.pages import account, sso, users
from glassdesk.features.workflows import api as workflows_api
from glassdesk.features.workflows import pages as workflows_pages
from glassdesk.web.navigation import Link, Navigation

API_ROUTERS = [
    health.router,
    metrics.router,
    chat.router,
    tour_api.router,
    generate.router,
    evals_api.router,
    history_api.timeline_router,
    runs.router,
    inbox_api.router,
    changes_api.router,
    uploads_api.router,
    tables_api.router,
    history_api.export_router,
    sharing_api.router,
    ratings_api.router,
    projects_api.router,
    mail_api.router,
    memories_api.router,
    knowledge_api.router,
    tools_api.router,
    assistants_api.router,
    models_api.router,
    routines_api.router,
    schedules_api.router,
    servers_api.router,
    samples_api.router,
    workflows_api.router,
    readers_api.router,
    data_api.router,
    reports_api.router,
    policy_api.router,
    notices_api.router,
    users_api.router,
    user_import_api.router,
    invitations_api.router,
    costs_api.router,
    audit_api.router,
]

PAGE_ROUTERS = [
    account.router,
    sso.router,
    inbox_pages.router,
    notices_pages.router,
    new_change_pages.router,
    change_pages.router,
    change_parts.router,
    history_pages.router,
    sharing_pages.router,
    ratings_pages.router,
    projects_pages.router,
    memories_pages.router,
    uploads_table_pages.router,
    uploads_pages.router,
    knowledge_pages.router,
    routines_pages.router,
    schedule_editing_pages.router,
    schedules_pages.router,
    schedule_approval_pages.router,
    assistants_pages.router,
    workflows_pages.router,
    samples_pages.router,
    data_pages.router,
    reports_pages.router,
    oauth.router,
    overview.router,
    checklist_pages.router,
    servers.router,
    server_page.router,
    server_form.router,
    try_tool.router,
    tool_settings.router,
    effects.router,
    app_consent.router,
    app_frames.router,
    readers_pages.router,
    rules.router,
    controls.router,
    log.router,
    models_pages.router,
    users.router,
    user_import_pages.router,
    invitations_pages.router,
    costs_pages.router,
]


def navigation() -> Navigation:
    """Returns the sidebar's links in the reader's language."""
    return Navigation(
        daily=[
            Link("/inbox", _("Inbox"), "inbox"),
            Link("/projects", _("Projects"), "folder"),
            Link("/files", _("Files"), "file-text"),
            Link("/knowledge", _("Knowledge"), "book-open"),
        ],
        occasional=[
            Link("/changes", _("Changes"), "history"),
            Link("/routines", _("Routines"), "repeat"),
            Link("/schedules", _("Schedules"), "calendar-clock"),
            Link("/shared", _("Shared"), "users-round"),
            Link("/memories", _("Memories"), "brain"),
        ],
        for_admins={
            _("Activity"): [
                Link("/admin/overview", _("Overview"), "layout-dashboard"),
                Link("/admin/ratings", _("Ratings"), "thumbs-up"),
                Link("/admin/costs", _("Costs"), "chart-column"),
                Link("/admin/audit", _("Audit"), "scroll-text"),
            ],
            _("Set-up"): [
                Link("/admin/checklist", _("Checklist"), "list-checks"),
                Link("/admin/servers", _("Servers"), "server"),
                Link("/admin/databases", _("Databases"), "database"),
                Link("/admin/model", _("Model"), "cpu"),
                Link("/admin/assistants", _("Assistants"), "bot"),
                Link("/admin/workflows", _("Workflows"), "workflow"),
                Link("/admin/letterhead", _("Letterhead"), "stamp"),
            ],
            _("People and rules"): [
                Link("/admin/users", _("Users"), "users"),
                Link("/admin/policy", _("Policy"), "shield-check"),
                Link("/admin/controls", _("Controls"), "sliders-horizontal"),
                Link("/admin/notices", _("Notices"), "bell"),
            ],
        },
    )
