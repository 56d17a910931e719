"""On these pages an admin gets the links of invitations, and an invited person chooses their password."""

import asyncio
from base64 import b64encode
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.users.invitations.service import PATH, Invitation, Invitations
from glassdesk.web.csv_text import BYTE_ORDER_MARK, write_csv_lines
from glassdesk.web.dependencies import Service, keep_sign_in, public_address_of
from glassdesk.web.page import AdminPage, PageContext, PageRoute, go_to, show_signed_out

router = APIRouter(route_class=PageRoute)

Field = Annotated[str, Form()]
Tick = Annotated[bool, Form()]


@router.get(PATH)
async def welcome(request: Request, invitations: Service[Invitations], token: str = "") -> Response:
    """Only shows the form, since mail scanners and chat programs open links by themselves."""
    return show_signed_out(request, "invitation.html", invited=await invitations.get_invited(token), token=token)


@router.post(PATH)
async def accept(
    request: Request, invitations: Service[Invitations], token: Field = "", password: Field = "", again: Field = ""
) -> Response:
    if password != again:
        raise Invalid(_("The two new passwords differ: type them again."))
    return keep_sign_in(request, go_to("/"), await invitations.accept(token, password))


@router.post("/admin/users/{name}/invite")
async def invite(page: AdminPage, invitations: Service[Invitations], name: str, mail: Tick = False) -> Response:
    names = await invitations.check_newcomers([name])
    return await show_links(page, await invitations.invite(page.user, names, public_address_of(page.request), mail))


@router.post("/admin/users/{name}/uninvite")
async def withdraw(page: AdminPage, invitations: Service[Invitations], name: str) -> Response:
    await invitations.withdraw(name)
    return go_to(f"/admin/users?{page.request.url.query}".removesuffix("?"))


@router.post("/admin/invitations")
async def invite_all(page: AdminPage, invitations: Service[Invitations], mail: Tick = False) -> Response:
    """Invites everyone who has no way to sign in, and no open invitation."""
    invited = await invitations.list_open()
    names = [name for name in await invitations.list_newcomers() if name not in invited]
    return await show_links(page, await invitations.invite(page.user, names, public_address_of(page.request), mail))


async def show_links(
    page: PageContext, invited: Sequence[Invitation], template: str = "invitation_links.html", **values: object
) -> Response:
    """Shows new links. Their download is part of the page, since the server does not keep them."""

    def show() -> Response:
        rows = [(each.name, each.email, each.link, each.expires_at.isoformat(), each.is_mailed) for each in invited]
        text = BYTE_ORDER_MARK + write_csv_lines([("name", "email", "link", "expires_at", "is_mailed"), *rows])
        download = f"data:text/csv;base64,{b64encode(text.encode()).decode()}"
        return page.show(template, None, "", invited=invited, download=download, **values)

    return await asyncio.to_thread(show)
