"""Keeps each user's diet, and finds the table of ingredients that their meals are planned from."""

import re
from dataclasses import dataclass
from typing import Any

from glassdesk.core.controls import validate_as
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.nutrition.ingredients import Diet, Pantry
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import DietRow


@dataclass(frozen=True)
class Nutrition:
    db: Database
    sql: SqlRunner

    async def read_diet(self, user: User) -> dict[str, Any] | None:
        """Returns the fields of the user's diet, or None if they have saved none."""
        row = await self.db.run(lambda session: session.get(DietRow, user.id))
        if row is None:
            return None
        fields: dict[str, Any] = self.db.vault.open(row.sealed)
        return fields

    async def change_diet(self, user: User, changes: dict[str, Any]) -> Diet:
        saved = await self.read_diet(user) or {}
        diet = validate_as(Diet, saved | changes)
        row = DietRow(user_id=user.id, sealed=self.db.vault.seal(diet.model_dump()))
        await self.db.run(lambda session: session.merge(row))
        return diet

    async def load_pantry(self, user: User) -> Pantry:
        """Reads the user's latest table named ingredients, or else the sample."""
        for table in await self.sql.list_uploaded_tables(user):
            if re.fullmatch(r"ingredients(_\d{1,3})?", table.name):
                output = await self.sql.run(user, f'FROM "{table.name}"')
                return Pantry.from_rows(_("your table %(name)s", name=table.name), output.rows)
        return Pantry.from_sample()
