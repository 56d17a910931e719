"""`glassdesk users`."""

import sys

import typer

from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.faces.cli.database import opened
from glassdesk.runtime.accounts import Accounts


async def reset_password(settings: Settings, name: str, revoke_tokens: bool) -> None:
    async with opened(settings) as db:
        accounts = Accounts(db)
        user = await accounts.named(name)
        if sys.stdin.isatty():
            password = typer.prompt(_("New password"), hide_input=True, confirmation_prompt=True)
        else:
            password = sys.stdin.readline().rstrip("\r\n")
        await accounts.set_password(user.name, password, revoke_tokens=revoke_tokens)
        tokens = await accounts.tokens(user)
    print(_("The password of %(name)s is changed.", name=user.name))
    if tokens:
        print(_("Their API tokens still work. To end those too, add --revoke-tokens."))
