"""Finds the memories that go before each of the user's messages.

An earlier message keeps those that it was sent with, so that a provider can reuse what it has read.
"""

from collections.abc import Sequence

from glassdesk.store import memories
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord


def recalled_in(record: RunRecord) -> str:
    return "".join(step.result or "" for step in record.steps if step.kind == "memory")


async def load_recalled(records: Sequence[RunRecord], db: Database) -> dict[str, str]:
    """Returns each run's memories by its id. A run has none if one of them has since been changed or forgotten."""
    *earlier, present = records
    if not recalled_in(present):  # memories are switched off, or none is left
        return {}
    recalled = {present.run.id: recalled_in(present)}
    texts = {text for record in earlier for text in _texts_in(record)}
    if texts:
        still_saved = await db.run(memories.find_saved, present.run.user_id, texts)
        recalled |= {record.run.id: recalled_in(record) for record in earlier if _texts_in(record) <= still_saved}
    return recalled


def memories_listed_in(result: str) -> set[str]:
    """Reads the memories from a step's result, which has each on a line of its own."""
    return {line.removeprefix("- ") for line in result.split("\n") if line.startswith("- ")}


def _texts_in(record: RunRecord) -> set[str]:
    return memories_listed_in(recalled_in(record))
