"""Implements `glassdesk servers`."""

import logging
import sys

from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.web.views.wording import describe_server_state
from glassdesk.wiring import build_runtime


async def import_servers(settings: Settings, content: bytes) -> bool:
    logging.getLogger("glassdesk").setLevel(logging.ERROR)  # each server's state is said once, below
    async with build_runtime(settings).running() as runtime:
        await runtime.toolbox.settled()
        entries = await runtime.toolbox.add(content)
        for server in map(runtime.toolbox.named, entries.configs):
            print(_("Added %(name)s: %(state)s", name=server.name, state=describe_server_state(server)))
    for name, error in entries.errors.items():
        print(_("Not added %(name)s: %(error)s", name=name, error=error), file=sys.stderr)
    return not entries.errors
