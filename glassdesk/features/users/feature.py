"""Adds the services for users, their import and invitations, and single sign-on."""

from glassdesk.features.mail.service import Mail
from glassdesk.features.users.importing.service import UserImport
from glassdesk.features.users.invitations.service import Invitations
from glassdesk.features.users.oidc import SingleSignOn
from glassdesk.features.users.service import UserAdmin
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    users = UserAdmin(runtime.db, runtime.accounts, runtime.sessions, runtime.service(Mail), runtime.changes)
    importer = UserImport(runtime.db, runtime.settings, runtime.accounts, users, runtime.job_runner)
    invitations = Invitations(runtime.db, runtime.accounts, runtime.service(Mail))
    return Feature(
        services=[users, importer, invitations, SingleSignOn(runtime.settings, runtime.db.vault, runtime.accounts)]
    )
