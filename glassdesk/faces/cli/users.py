"""Implements `glassdesk users`, and finds the user that another command acts as."""

import sys

import typer

from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.users import User
from glassdesk.faces.cli.database import open_database
from glassdesk.runtime.accounts import Accounts


async def reset_password(settings: Settings, name: str, revoke_tokens: bool) -> None:
    async with open_database(settings) as db:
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


async def find_user(accounts: Accounts, name: str | None) -> User:
    """Returns the user of this name, or the first admin if no name is given."""
    if name:
        return await accounts.named(name)
    return await accounts.first_admin()
