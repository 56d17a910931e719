"""Defines a file's list of users, and the plan that is made from it."""

from typing import Literal, Self

from pydantic import BaseModel

from glassdesk.core.users import Role, User

MAX_USERS = 5000
MAX_FILE_BYTES = 1_900_000

# A row is "skipped" if it would change a user, and the admin has not said that it may.
Action = Literal["create", "change", "unchanged", "refused", "skipped"]


class Entry(BaseModel):
    """An entry is one line of the file, as it was written."""

    line: int
    name: str
    email: str = ""
    role: str = ""
    groups: str = ""
    has_extra_cells: bool = False


class UserList(BaseModel):
    entries: list[Entry]
    notes: list[str]


class Profile(BaseModel, frozen=True):
    """A profile has the fields of a user that a file can set."""

    email: str | None = None
    role: Role = "member"
    groups: tuple[str, ...] = ()

    @classmethod
    def of(cls, user: User) -> Self:
        return cls(email=user.email, role=user.role, groups=user.groups)


class PlannedRow(BaseModel, frozen=True):
    line: int
    name: str
    action: Action
    cause: str | None = None  # why it is refused
    before: Profile | None = None
    after: Profile | None = None

    @property
    def makes_admin(self) -> bool:
        was_admin = self.before is not None and self.before.role == "admin"
        return self.after is not None and self.after.role == "admin" and not was_admin

    def refused(self, cause: str) -> "PlannedRow":
        return PlannedRow(line=self.line, name=self.name, action="refused", cause=cause)


class ImportPreview(BaseModel):
    rows: list[PlannedRow]
    notes: list[str]
    # This holds the rows, sealed. Nothing is stored until it is sent back.
    plan: str
