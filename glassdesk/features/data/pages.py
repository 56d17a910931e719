"""The page on which an admin connects databases, and grants them to groups."""

import re

from fastapi import APIRouter, Response
from sqlmodel import Session

from glassdesk.core.i18n import _
from glassdesk.features.data import queries
from glassdesk.features.data.service import Databases
from glassdesk.store.db.transactions import reading
from glassdesk.web.page import AdminPage, PageContext, PageRoute, filled_in
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin/databases", route_class=PageRoute)


@reading
def _states(session: Session) -> dict[str, object]:
    return {row.name: (row.sealed_url, row.groups) for row in queries.listing(session)}


def _stored(session: Session, sent: Sent) -> object:
    return _states(session).get(sent["name"])


@router.get("")
async def databases(visit: AdminPage) -> Response:
    return await _show(visit)


@router.post("")
async def connect(visit: AdminPage) -> Response:
    given = await filled_in(visit)
    await visit.runtime.service(Databases).connect(
        visit.user, given.get("name", ""), given.get("url", ""), _groups(given)
    )
    return await _show(visit, _("Connected."))


@router.post("/{name}", dependencies=[unchanged(_stored)])
async def grant(visit: AdminPage, name: str) -> Response:
    await visit.runtime.service(Databases).grant(name, _groups(await filled_in(visit)))
    return await _show(visit, _("Saved."))


@router.post("/{name}/remove", dependencies=[unchanged(_stored)])
async def disconnect(visit: AdminPage, name: str) -> Response:
    await visit.runtime.db.run(queries.remove, name)
    return await _show(visit, _("Disconnected."))


def _groups(given: dict[str, str]) -> list[str] | None:
    names = [" ".join(name.split()) for name in re.split("[,，、]", given.get("groups", ""))]
    return None if "everyone" in given else list(filter(None, names))


async def _show(visit: PageContext, done: str = "") -> Response:
    states = await visit.runtime.db.run(_states)  # first, so that the forms show nothing older
    databases = await visit.runtime.service(Databases).all()
    return visit.show("databases.html", None, done, databases=databases, states=states)
