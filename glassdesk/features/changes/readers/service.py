"""Chooses a write's reader for a user, and keeps what writes prove."""

import asyncio
import hashlib
from dataclasses import dataclass, replace

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool
from glassdesk.core.users import User
from glassdesk.features.changes.readers import queries
from glassdesk.features.changes.readers.aim import Pairing
from glassdesk.features.changes.readers.checks import complete_reader
from glassdesk.features.changes.readers.definitions import NamedReader, ReaderCorrection
from glassdesk.features.changes.readers.finder import creates_a_record, find_reader
from glassdesk.features.changes.readers.read_back import ReadBack
from glassdesk.gate.catalogue import AvailableTool, Catalogue
from glassdesk.store import pins
from glassdesk.store.db.database import Database

# Among more reads than this, a reader is looked for in a thread.
FEW_READS = 30


@dataclass(frozen=True)
class Readers:
    db: Database
    catalogue: Catalogue

    async def find(self, user: User, write: Tool, named: NamedReader | None = None) -> Pairing:
        """Pairs a write with its reader. An admin's wins over a named one, which wins over one from the schemas."""
        access = await self.catalogue.access_of(user, write.server)
        tools = self.catalogue.usable_tools(access, user)
        correction = await self.db.run(queries.get_correction, write.server, write.name)
        if len(tools) > FEW_READS:
            return await asyncio.to_thread(pair, write, list(tools), correction, named)
        return pair(write, list(tools), correction, named)

    async def read_proofs(self, pairing: Pairing) -> frozenset[str]:
        if pairing.reader is None:
            return frozenset()
        return await self.db.run(queries.list_proofs, pairing.write.server, pairing.write.name, _digest_of(pairing))

    async def learn(self, pairing: Pairing, known: frozenset[str], back: ReadBack) -> frozenset[str]:
        """Stores what a read-back proves, withdraws what it refutes, and returns the proofs that stand."""
        if back.proved <= known and not back.refuted:
            return known
        write = pairing.write
        digest = _digest_of(pairing)
        return await self.db.run(queries.change_proofs, write.server, write.name, digest, back.proved, back.refuted)


def pair(
    write: Tool, tools: list[AvailableTool], correction: ReaderCorrection, named: NamedReader | None = None
) -> Pairing:
    """Pairs a write with a reader among the usable tools of its server."""
    reads = {each.tool.name: each for each in tools if each.tool.effect == "read" and each.policy == "allow"}
    pairing = _choose_reader(write, reads, correction, named)
    if correction.inverse is None:
        return pairing
    inverse_tool = next((each.tool for each in tools if each.tool.name == correction.inverse.tool), None)
    return replace(pairing, inverse=correction.inverse, inverse_tool=inverse_tool)


def _choose_reader(
    write: Tool, reads: dict[str, AvailableTool], correction: ReaderCorrection, named: NamedReader | None
) -> Pairing:
    if correction.is_off:
        return Pairing(write, reason=_("An admin has chosen not to read this tool's records."))
    if correction.reader:
        if correction.reader.tool not in reads:
            return Pairing(write, reason=_("The tool that reads this record is not one that you may use unasked."))
        return Pairing(write, correction.reader, reads[correction.reader.tool], "admin")
    if named:
        read = reads.get(named.tool) or reads.get(named.tool.removeprefix(f"{write.server}__"))
        if read is None:
            raise Invalid(_("%(tool)s is not a read of this server that you may make unasked.", tool=named.tool))
        return Pairing(write, complete_reader(named, write, read.tool), read, "model")
    if creates_a_record(write):
        return Pairing(write, reason=_("This makes or sends something new, so there is no record to compare."))
    reader = None
    if not write.is_builtin:
        reader = find_reader(write, [each.tool for each in reads.values() if not each.tool.is_builtin])
    if reader is None:
        return Pairing(write, reason=_("No tool that you may use unasked is known to read this record."))
    return Pairing(write, reader, reads[reader.tool], "schemas")


def _digest_of(pairing: Pairing) -> str:
    """Returns what a proof is tied to: the pins of both tools, and how the record is asked for."""
    parts = [pins.version_of(pairing.write)]
    if pairing.reader and pairing.read:
        parts += [pins.version_of(pairing.read.tool), pairing.reader.model_dump_json(exclude={"fields"})]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()
