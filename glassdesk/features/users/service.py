"""Makes the changes to a user that reach beyond their account, to their runs, their mail and all their data."""

import logging
from dataclasses import dataclass

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.users import Role, User
from glassdesk.features.mail.service import Mail
from glassdesk.runtime.accounts import Accounts
from glassdesk.runtime.sessions import Sessions
from glassdesk.store import accounts
from glassdesk.store.db.database import Database

log = logging.getLogger(__name__)

MAX_EMAIL_LENGTH = 254
# Many users are stored in transactions of this size, so that other writers get their turns between.
USERS_AT_ONCE = 100


@dataclass(frozen=True)
class UserAdmin:
    db: Database
    accounts: Accounts
    sessions: Sessions
    mail: Mail
    changes: Signal

    async def change(
        self, name: str, role: Role | None = None, groups: list[str] | None = None, disabled: bool | None = None
    ) -> User:
        user = await self.accounts.change(name, role, groups, disabled)
        if user.disabled:
            await self.sessions.cancel(user)
        return user

    async def delete(self, name: str, admin: User) -> None:
        """Deletes a user with all their data. If this is cut short, it can be repeated.

        Their entries in the audit log stay whole.
        """
        if (await self.accounts.named(name)).id == admin.id:
            raise Conflict(_("You cannot delete yourself: ask another admin."))
        user = await self.change(name, disabled=True)
        await self.db.run(accounts.remove, user)
        await self.sessions.toolbox.forget(user)
        self.changes.notify()
        log.info("User deleted", extra={"user": admin.name, "deleted": user.name})

    async def set_email(self, name: str, address: str) -> User:
        """Sets a user's mail address. An empty address removes it."""
        address = address.strip()
        self.check_email(address)
        user = await self.accounts.named(name)
        await self.db.run(accounts.set_own, user.id, email=address or None)
        return await self.accounts.named(name)

    def check_email(self, address: str) -> None:
        """Raises `Invalid` unless the address is empty, or mail may go to it."""
        if len(address) > MAX_EMAIL_LENGTH:
            raise Invalid(_("A mail address has up to %(n)d characters.", n=MAX_EMAIL_LENGTH))
        objection = address and self.mail.objection_to([address])
        if objection:
            raise Invalid(_("This address cannot be used: %(problem)s.", problem=objection))
