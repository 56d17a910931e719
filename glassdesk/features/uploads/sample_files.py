"""Hands out the sample company's files, for a newcomer to try attaching."""

import asyncio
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


def _list_files() -> list[SampleFile]:
    """Lists the files in the reader's language."""
    bank_hint = _("Attach it in a chat, and ask which payments do not match the invoices.")
    price_hint = _("Attach it in a chat, and ask to update the costs in the catalogue.")
    return [
        SampleFile("bank_statement.csv", "orders", _("Bank statement"), bank_hint),
        SampleFile("supplier_prices.csv", "inventory", _("Supplier's price list"), price_hint),
    ]


@dataclass(frozen=True)
class SampleFiles:
    catalogue: Catalogue
    settings: Settings
    # No tool changes what the files are made from, so each is written once.
    _contents: dict[str, bytes] = field(default_factory=dict)
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def list_for(self, user: User) -> list[SampleFile]:
        if not self.settings.demo:
            return []
        access = await self.catalogue.access_of(user)
        if not access.has_samples:
            return []
        return [file for file in _list_files() if access.switches.get(file.server)]

    async def read(self, user: User, name: str) -> bytes:
        if name not in [file.name for file in await self.list_for(user)]:
            raise NotFound(_("There is no such sample file."))
        async with self._writing:
            if name not in self._contents:
                self._contents[name] = await bundled.write_sample_file(self.settings, name)
        return self._contents[name]
