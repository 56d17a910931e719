"""This page lists a new admin's tasks, each with a link to where it is done."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.features.checklist.service import Checklist
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute

router = APIRouter(prefix="/admin/checklist", route_class=PageRoute)


@router.get("")
async def show(page: AdminPage, checklist: Service[Checklist]) -> Response:
    return page.show("checklist.html", ticks=await checklist.read_ticks(), is_put_away=await checklist.is_put_away())


@router.post("")
async def put_away(page: AdminPage, checklist: Service[Checklist], is_put_away: Annotated[bool, Form()]) -> Response:
    await checklist.set_put_away(is_put_away)
    return await show(page, checklist)
