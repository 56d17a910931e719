"""On this page an admin gives each workflow to everyone, to some groups, or to nobody."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _, as_name
from glassdesk.features.workflows import form_state
from glassdesk.features.workflows.service import WorkflowGrants
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/workflows", route_class=PageRoute)

Who = Literal["everyone", "groups", "nobody"]


@router.get("")
async def workflows(page: AdminPage, grants: Service[WorkflowGrants]) -> Response:
    return await _show(page, grants)


@router.post("/{name}", dependencies=[unchanged(form_state.read_groups)])
async def grant(
    page: AdminPage,
    grants: Service[WorkflowGrants],
    name: str,
    who: Annotated[Who, Form()],
    groups: Annotated[str, Form()] = "",
) -> Response:
    await grants.grant(name, _groups_for(who, groups))
    return await _show(page, grants, _("Saved."))


def _groups_for(who: Who, typed: str) -> list[str] | None:
    if who == "everyone":
        return None
    if who == "nobody":
        return []
    groups = split_names(typed)
    if not groups:
        raise Invalid(_("Name at least one group, or choose Nobody."))
    return groups


async def _show(page: PageContext, grants: WorkflowGrants, done: str = "") -> Response:
    return page.show("workflow_grants.html", done=done, workflows=await grants.list_all(), as_name=as_name)
