"""`glassdesk audit`."""

from datetime import datetime

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.faces.cli.database import opened
from glassdesk.runtime import audit_log


async def verify(settings: Settings) -> None:
    async with opened(settings) as db:
        last = await audit_log.verify(db)
    print(_("The audit log is whole, up to entry %(id)d.", id=last) if last else _("The audit log is empty."))


async def prune(settings: Settings, before: datetime) -> None:
    async with opened(settings) as db:
        await audit_log.verify(db)
        print(_("Deleted %(n)d entries.", n=await audit_log.prune(db, before)))


async def erase(settings: Settings, user: str | None, step_id: str | None) -> None:
    if not (which := {column: value for column, value in (("user", user), ("step_id", step_id)) if value}):
        raise Invalid(_("Give --user or --step."))
    async with opened(settings) as db:
        await audit_log.verify(db)
        total = await audit_log.erase(db, which)
    print(_("Erased the arguments and results of %(n)d entries.", n=total))
