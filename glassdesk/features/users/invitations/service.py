"""Makes, mails and withdraws invitations, and lets an invited person choose their password."""

import asyncio
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from glassdesk.core.actors import Actor, acting_as
from glassdesk.core.errors import Conflict, GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.tools import CallFailed
from glassdesk.core.users import User
from glassdesk.features.mail.service import Mail
from glassdesk.features.users.invitations import queries
from glassdesk.features.users.service import USERS_AT_ONCE
from glassdesk.runtime.accounts import Accounts, digest_of
from glassdesk.store.db.database import Database

PATH = "/invitation"
LIFE = timedelta(days=7)
# No link is stored, so none can wait in a queue. Mailing stops after this time, before a proxy would give up.
MAILING_SECONDS = 40
MAILS_AT_ONCE = 3


class Invitation(BaseModel):
    name: str
    email: str | None
    link: str
    expires_at: datetime
    is_mailed: bool = False
    mail_error: str | None = None


@dataclass(frozen=True)
class Invitations:
    db: Database
    accounts: Accounts
    mail: Mail

    @property
    def can_mail(self) -> bool:
        return self.mail.settings.smtp_url is not None

    async def list_open(self) -> dict[str, datetime]:
        return await self.db.run(queries.list_expiries)

    async def list_newcomers(self) -> list[str]:
        """Names the users who can be invited."""
        return await self.db.run(queries.list_newcomers)

    async def check_newcomers(self, names: Sequence[str]) -> list[str]:
        """Returns the names as they are stored, or says why one of these users cannot be invited."""
        newcomers = {name.lower(): name for name in await self.list_newcomers()}
        for name in names:
            if name.lower() not in newcomers:
                raise _explain_refusal(await self.accounts.named(name))
        return list(dict.fromkeys(newcomers[name.lower()] for name in names))

    async def invite(self, admin: User, names: Sequence[str], address: str, by_mail: bool) -> list[Invitation]:
        """Makes a link to this address for each newcomer among the names. Their earlier links end."""
        expires_at = (datetime.now(UTC) + LIFE).replace(microsecond=0)
        invitations = []
        for start in range(0, len(names), USERS_AT_ONCE):
            tokens = {name: secrets.token_urlsafe(32) for name in names[start : start + USERS_AT_ONCE]}
            digests = {name: digest_of(token) for name, token in tokens.items()}
            invited = {user.name: user for user in await self.db.run(queries.put, digests, expires_at)}
            for name, token in tokens.items():
                if name not in invited:
                    continue
                link = f"{address}{PATH}?token={token}"
                invitations.append(Invitation(name=name, email=invited[name].email, link=link, expires_at=expires_at))
        if by_mail:
            await self._mail_all(admin, invitations)
        return invitations

    async def withdraw(self, name: str) -> None:
        await self.db.run(queries.withdraw, name)

    async def get_invited(self, token: str) -> User:
        """Returns the user whom this token invites. Looking does not use it up."""
        return await self.db.run(queries.get_invited, digest_of(token))

    async def accept(self, token: str, password: str) -> str:
        """Uses up an invitation to set its user's password, and returns the token of their sign-in."""
        invited = await self.get_invited(token)
        password_hash = await self.accounts.hash_password(password)
        with acting_as(Actor.of(invited, "invitation")):
            user = await self.db.run(queries.use, digest_of(token), password_hash)
        return await self.accounts.open_sign_in(user)

    async def _mail_all(self, admin: User, invitations: Sequence[Invitation]) -> None:
        waiting = iter(invitations)

        async def keep_mailing() -> None:
            for invitation in waiting:
                invitation.mail_error = await self._mail(admin, invitation)
                invitation.is_mailed = invitation.mail_error is None

        for invitation in invitations:
            invitation.mail_error = _("The mail server had not taken it after %(n)d seconds.", n=MAILING_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(MAILING_SECONDS):
                await asyncio.gather(*(keep_mailing() for _each in range(MAILS_AT_ONCE)))

    async def _mail(self, admin: User, invitation: Invitation) -> str | None:
        """Mails one invitation. Returns the cause if the mail server has not taken it."""
        if not self.can_mail:
            return _("No mail server is set up.")
        if not invitation.email:
            return _("They have no mail address.")
        body = _(
            "%(admin)s has made you an account in Glassdesk, with the name %(name)s.\n\n"
            "Choose your password here:\n%(link)s\n\n"
            "The link works once, and for %(n)d days. Do not pass it on.",
            admin=admin.name,
            name=invitation.name,
            link=invitation.link,
            n=LIFE.days,
        )
        try:
            await self.mail.send_notice(invitation.email, _("You are invited to Glassdesk"), body)
        except (CallFailed, GlassdeskError) as error:
            return str(error) or type(error).__name__
        return None


def _explain_refusal(user: User) -> GlassdeskError:
    if user.disabled:
        return Conflict(_("%(name)s is disabled: an admin can enable them under Admin, Users.", name=user.name))
    if user.is_from_provider:
        return Conflict(_("%(name)s uses single sign-on, and so has no password here.", name=user.name))
    return Conflict(_("%(name)s has a password or a token already: set a new password instead.", name=user.name))
