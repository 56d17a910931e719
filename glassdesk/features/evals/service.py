"""Makes a case for `glassdesk eval` from one of a user's chats."""

from dataclasses import dataclass

from glassdesk.core.users import User
from glassdesk.features.evals.cases import draft_case, write_case
from glassdesk.store import records
from glassdesk.store.db.database import Database


@dataclass(frozen=True)
class Evals:
    db: Database

    async def make_case(self, user: User, run_id: str) -> str:
        """Returns the YAML of a case that repeats the chat up to this run."""
        return write_case(draft_case(await self.db.run(records.load_up_to, user.id, run_id)))
