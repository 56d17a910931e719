"""Defines the bodies that the API for users takes and returns."""

from pydantic import BaseModel

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.users import Role
from glassdesk.store.accounts import TokenKind
from glassdesk.web.shapes import Body


class UserReply(BaseModel, from_attributes=True):
    name: str
    role: Role
    groups: list[str]
    disabled: bool
    email: str | None


class NewUser(Body):
    name: str
    role: Role = "member"
    password: str | None = None
    groups: tuple[str, ...] = ()


class UserChange(Body):
    role: Role | None = None
    groups: list[str] | None = None
    disabled: bool | None = None
    email: str | None = None


class TokenWish(Body):
    for_agent: bool = False
    for_metrics: bool = False

    @property
    def kind(self) -> TokenKind:
        if self.for_agent and self.for_metrics:
            raise Invalid(_("A token is for an agent or for the metrics: choose one."))
        if self.for_metrics:
            return "metrics"
        return "agent" if self.for_agent else "api"


class NewToken(BaseModel):
    token: str
