"""Defines what all tables share."""

from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import uuid4

from sqlalchemy import MetaData
from sqlmodel import SQLModel


def new_id() -> str:
    return uuid4().hex


def now() -> datetime:
    return datetime.now(UTC)


class BaseTable(SQLModel):
    # SQLite alters a table by copying it, which needs every constraint to have a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )

    def __init__(self, **values: Any) -> None:
        """Fills in the defaults far more quickly than SQLModel does, which inspects each of them anew.

        Like SQLModel's own constructor for tables, it does not check the values.
        """
        for name, default, factory in _defaults_of(type(self)):
            if name not in values:
                values[name] = factory() if factory else default
        vars(self).update(values)


@cache
def _defaults_of(table: type[BaseTable]) -> list[tuple[str, Any, Any]]:
    fields = table.model_fields.items()
    return [(name, field.default, field.default_factory) for name, field in fields if not field.is_required()]
