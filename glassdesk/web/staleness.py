"""Refuses a form that was loaded before what it edits was changed.

A form holds `{{ seen(state) }}`, where the state is what it was drawn from. Its route depends on `unchanged`, with a
query that reads the same state from the store. A request without the field came from no page, and sets no condition.
"""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends
from sqlmodel import Session

from glassdesk.core.users import User
from glassdesk.store.db import expectations
from glassdesk.store.db.database import Database
from glassdesk.web.dependencies import service_of
from glassdesk.web.page import SEEN, PageContext, admin_page


@dataclass(frozen=True)
class Sent:
    """What says which thing a form edits: who sent it, and the values of its path, query and fields."""

    user: User
    values: dict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "")


def unchanged(read: Callable[[Session, Sent], object], visitor: Callable[..., Any] = admin_page) -> Any:
    """Makes the dependency of a route. Only a `visitor` gets as far as the comparison."""

    async def expect_what_was_seen(visit: Annotated[PageContext, Depends(visitor)]) -> AsyncIterator[None]:
        request = visit.request
        fields = {name: str(value) for name, value in (await request.form()).items()}
        if SEEN not in fields:
            yield
            return
        sent = Sent(visit.user, {**fields, **request.query_params, **request.path_params})
        with expectations.expecting(lambda session: read(session, sent), fields[SEEN]) as expectation:
            if expectation.version != expectations.ABSENT:  # a route that adds has its own words for a name in use
                await service_of(request, Database).run(expectations.compare, expectation)
            yield

    return Depends(expect_what_was_seen)
