"""Alembic's entry point. `Database.migrate` hands it an open transaction."""

from typing import Literal

from alembic import context
from sqlalchemy import TypeDecorator

from glassdesk.store.db.schema import SCHEMA


def plain_type(kind: str, item: object, _context: object) -> str | Literal[False]:
    """A drafted migration names SQLAlchemy's own types, so that it outlives SQLModel's."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


connection = context.config.attributes["connection"]
context.configure(connection, target_metadata=SCHEMA, render_as_batch=True, render_item=plain_type)
context.run_migrations()
