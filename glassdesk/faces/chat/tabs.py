"""All open chat pages, kept told of health and shut out when their sign-in ends."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from glassdesk.core.errors import NotFound, StorageError
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.faces.chat.tab import Tab
from glassdesk.runtime.runtime import Runtime

# A change made in the app is seen at once. A reset from the command line, or an expiry, is found by looking.
RECHECK_SECONDS = 30
# The bus's topic for a page whose requests no longer reach its socket's replica, as when an earlier one has returned.
ASTRAY = "astray"

tabs: dict[str, Tab] = {}


def own_tab(runtime: Runtime, user: User, tab_id: str) -> Tab:
    if (tab := tabs.get(tab_id)) and tab.user.id == user.id:
        return tab
    runtime.db.bus.send(ASTRAY, [tab_id[:100], user.id])
    raise NotFound(_("The chat has reconnected meanwhile: close this, and open it again."))


async def keep_told(runtime: Runtime) -> None:
    while True:
        changed = runtime.changes.next()
        for tab in list(tabs.values()):
            with suppress(StorageError, NotFound):  # its user may just have been deleted
                await tab.show_status()
        await asyncio.sleep(0.2)
        await runtime.changes.until(changed)


async def keep_checked(runtime: Runtime, disconnect: Callable[[str], Awaitable[None]]) -> None:
    while True:
        changed = runtime.accounts.changes.next()
        with suppress(StorageError, NotFound):
            checked = list(tabs.values())
            users = await runtime.accounts.holders([tab.sign_in for tab in checked], "browser")
            for tab in checked:
                if (user := users.get(tab.sign_in)) is None:
                    await tab.emit("reload", {})  # which lands on the sign-in page
                    await disconnect(tab.id)
                elif user != tab.user:
                    tab.user = user
                    await tab.show_status()
        await runtime.accounts.changes.until(changed, RECHECK_SECONDS)
