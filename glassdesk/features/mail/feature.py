"""Adds the tool that sends mail, and the cleanup of the outbox."""

from glassdesk.features.mail import queries
from glassdesk.features.mail.access_token import AccessToken
from glassdesk.features.mail.service import Mail
from glassdesk.features.mail.tools import MailTools
from glassdesk.features.reports.service import Exports
from glassdesk.runtime.feature import Cleanup, Feature
from glassdesk.runtime.retention import in_batches
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    mail = Mail(runtime.db, runtime.settings, AccessToken(runtime.settings))
    tools = MailTools(mail, runtime.db, runtime.job_runner, runtime.service(Exports), runtime.settings)
    cleanup = Cleanup("unsent_mail", runtime.settings.keep_files_days, in_batches(runtime.db, queries.remove_older))
    return Feature(services=[mail], tools=tools_of(tools), cleanups=[cleanup])
