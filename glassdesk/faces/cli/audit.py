"""Implements `glassdesk audit`."""

from datetime import datetime

from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.faces.cli.database import open_database
from glassdesk.features.audit import maintenance, queries
from glassdesk.features.audit.filters import SetupFilter
from glassdesk.store.audit import gaps


async def verify(settings: Settings) -> None:
    async with open_database(settings) as db:
        try:
            last_id = await maintenance.verify(db)
        except Conflict as error:
            advice = _("Once you know the cause, record it: glassdesk audit acknowledge --reason TEXT")
            raise Conflict(f"{error}\n{advice}") from None
        restores = await db.run(queries.list_setup_changes, SetupFilter(action=gaps.RESTORE), None)
        acknowledged = await db.run(queries.list_setup_changes, SetupFilter(action=gaps.ACKNOWLEDGE), None)
        has_mark = db.mark_file.read() is not None
    if last_id:
        print(_("The audit log is whole, up to entry %(id)d.", id=last_id))
    else:
        print(_("The audit log is empty."))
    for entry in restores:
        print(
            _(
                "Entry %(id)d: the backup %(file)s was restored, so what followed it is not here.",
                id=entry.id,
                file=entry.target,
            )
        )
    for entry in acknowledged:
        reason = (entry.after or {}).get("reason")
        print(_("Entry %(id)d: %(name)s acknowledged a fault: %(reason)s", id=entry.id, name=entry.user, reason=reason))
    if last_id and not has_mark:
        print(_("There is no mark at %(file)s, so the log's end was not checked against one.", file=db.mark_file.path))


async def acknowledge(settings: Settings, reason: str) -> None:
    async with open_database(settings) as db:
        fault = await maintenance.acknowledge(db, reason)
    print(_("Acknowledged: %(fault)s", fault=fault))


async def prune(settings: Settings, before: datetime) -> None:
    async with open_database(settings) as db:
        await maintenance.verify(db)
        print(_("Deleted %(n)d entries.", n=await maintenance.prune(db, before)))


async def erase(settings: Settings, user: str | None, step_id: str | None) -> None:
    which = {}
    if user:
        which["user"] = user
    if step_id:
        which["step_id"] = step_id
    if not which:
        raise Invalid(_("Give --user or --step."))
    async with open_database(settings) as db:
        await maintenance.verify(db)
        total = await maintenance.erase(db, which)
    print(_("Erased the arguments and results of %(n)d entries.", n=total))
