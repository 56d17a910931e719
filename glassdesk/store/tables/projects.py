"""Defines the table of projects."""

from sqlalchemy import JSON
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable, new_id


class ProjectRow(BaseTable, table=True):
    """A project groups some of one user's threads, and gives them instructions and collections."""

    __tablename__ = "projects"

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    name: str
    instructions: str = ""
    # These are ids. One stays here when its collection is gone, or the project would come to search all others.
    collections: list[str] = Field(default_factory=list, sa_type=JSON)
