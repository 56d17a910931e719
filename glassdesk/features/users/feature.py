"""Adds the services for users and single sign-on."""

from glassdesk.features.mail.service import Mail
from glassdesk.features.users.oidc import SingleSignOn
from glassdesk.features.users.service import UserAdmin
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    users = UserAdmin(runtime.db, runtime.accounts, runtime.sessions, runtime.service(Mail), runtime.changes)
    return Feature(services=[users, SingleSignOn(runtime.settings, runtime.db.vault, runtime.accounts)])
