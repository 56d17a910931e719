"""These pages take a notice's link to its card, and let an admin say where notices go."""

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.features.notices.service import Notices
from glassdesk.text.name_lists import read_one_group
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute, UserPage, go_to, read_form

router = APIRouter(route_class=PageRoute)


@router.get("/requests/{approval_id}")
async def follow_link(page: UserPage, notices: Service[Notices], approval_id: str) -> Response:
    destination = await notices.follow_link(page.user, approval_id)
    if destination.path:
        return go_to(destination.path)
    return page.show("closed_request.html", news=destination.news)


@router.get("/admin/notices")
async def list_channels(page: AdminPage, notices: Service[Notices]) -> Response:
    return await _show(page, notices)


@router.post("/admin/notices")
async def add_channel(page: AdminPage, notices: Service[Notices]) -> Response:
    fields = await read_form(page)
    group = read_one_group(fields.get("group", ""))
    await notices.add_channel(group, fields.get("url", ""), "shows_values" in fields)
    return await _show(page, notices, _("Saved."))


@router.post("/admin/notices/{channel_id}/test")
async def send_test(page: AdminPage, notices: Service[Notices], channel_id: str) -> Response:
    await notices.send_test(channel_id)
    return await _show(page, notices, _("The service has taken the test message."))


@router.post("/admin/notices/{channel_id}/remove")
async def remove_channel(page: AdminPage, notices: Service[Notices], channel_id: str) -> Response:
    await notices.remove_channel(channel_id)
    return await _show(page, notices, _("Removed."))


async def _show(page: PageContext, notices: Notices, done: str = "") -> Response:
    return page.show(
        "notices.html",
        None,
        done,
        channels=await notices.list_channels(),
        groups=await notices.list_groups(),
        unreached=await notices.list_unreached(),
        can_mail=notices.settings.smtp_url is not None,
        address=notices.settings.address,
    )
