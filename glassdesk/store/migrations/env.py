"""Runs the migrations for Alembic. `Database.migrate` hands it an open transaction."""

from typing import Literal

from alembic import context
from sqlalchemy import TypeDecorator

from glassdesk.store.db.schema import SCHEMA


def render_plain_type(kind: str, item: object, _context: object) -> str | Literal[False]:
    """Makes a drafted migration name SQLAlchemy's own types, so that it outlives SQLModel's."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl!r}"
    return False


connection = context.config.attributes["connection"]
context.configure(connection, target_metadata=SCHEMA, render_as_batch=True, render_item=render_plain_type)
context.run_migrations()
