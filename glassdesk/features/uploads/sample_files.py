"""Hands out the sample company's files, for a newcomer to try attaching."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.users import User
from glassdesk.gate.catalogue import Catalogue
from glassdesk.toolbox.config import bundled


@dataclass(frozen=True)
class SampleFile:
    name: str
    server: str  # a user who does not get this bundled server does not get the file
    title: str
    hint: str


def list_sample_files(settings: Settings, servers: Collection[str]) -> list[SampleFile]:
    """Lists the files that go with these servers, in the reader's language."""
    if not settings.demo:
        return []
    bank_hint = _("Attach it in a chat, and ask which payments do not match the invoices.")
    price_hint = _("Attach it in a chat, and ask to update the costs in the catalogue.")
    files = [
        SampleFile("bank_statement.csv", "orders", _("Bank statement"), bank_hint),
        SampleFile("supplier_prices.csv", "inventory", _("Supplier's price list"), price_hint),
    ]
    return [file for file in files if file.server in servers]


@dataclass(frozen=True)
class SampleFiles:
    catalogue: Catalogue
    settings: Settings
    # No tool changes what the files are made from, so each is written once.
    _contents: dict[str, bytes] = field(default_factory=dict)
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def list_for(self, user: User) -> list[SampleFile]:
        access = await self.catalogue.access_of(user)
        return list_sample_files(self.settings, [name for name, is_on in access.switches.items() if is_on])

    async def read(self, user: User, name: str) -> bytes:
        if name not in [file.name for file in await self.list_for(user)]:
            raise NotFound(_("There is no such sample file."))
        async with self._writing:
            if name not in self._contents:
                self._contents[name] = await bundled.write_sample_file(self.settings, name)
        return self._contents[name]
