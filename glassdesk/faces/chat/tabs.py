"""Holds all open chat pages, keeps their status fresh, and shuts each out when its sign-in ends."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from glassdesk.core.errors import NotFound, StorageError
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.faces.chat.tab import Tab
from glassdesk.runtime.runtime import Runtime

# A change made in the app is seen at once. A reset from the command line, or an expiry, is found by polling.
RECHECK_SECONDS = 30
# This topic of the bus names a page whose requests reach another replica than its socket does, as when an earlier
# replica has returned. The replica that holds the socket then makes the page connect again.
ASTRAY = "astray"

tabs: dict[str, Tab] = {}


def find_own_tab(runtime: Runtime, user: User, tab_id: str) -> Tab:
    tab = tabs.get(tab_id)
    if tab and tab.user.id == user.id:
        return tab
    runtime.db.bus.send(ASTRAY, [tab_id[:100], user.id])
    raise NotFound(_("The chat has reconnected meanwhile: close this, and open it again."))


async def keep_statuses_fresh(runtime: Runtime) -> None:
    while True:
        changed = runtime.changes.next()
        for tab in list(tabs.values()):
            with suppress(StorageError, NotFound):  # its user may just have been deleted
                await tab.show_status()
        await asyncio.sleep(0.2)
        await runtime.changes.until(changed)


async def keep_sign_ins_checked(runtime: Runtime, disconnect: Callable[[str], Awaitable[None]]) -> None:
    while True:
        changed = runtime.accounts.changes.next()
        with suppress(StorageError, NotFound):
            checked = list(tabs.values())
            users = await runtime.accounts.holders([tab.sign_in for tab in checked], "browser")
            for tab in checked:
                user = users.get(tab.sign_in)
                if user is None:
                    await tab.socket.reload()  # which lands on the sign-in page
                    await disconnect(tab.id)
                elif user != tab.user:
                    tab.user = user
                    await tab.show_status()
        await runtime.accounts.changes.until(changed, RECHECK_SECONDS)
