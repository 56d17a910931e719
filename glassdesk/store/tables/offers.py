"""Defines the table of the models that admins offer beside the main one."""

from sqlalchemy import JSON
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable


class OfferRow(BaseTable, table=True):
    __tablename__ = "offered_models"

    name: str = Field(primary_key=True)  # users pick it by this
    groups: list[str] | None = Field(default=None, sa_type=JSON)  # None is everyone
    sealed_choice: str
