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
class SubmittedForm:
    """A submitted form says what it edits by its sender, and by the values of its path, query and fields."""

    user: User
    values: dict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "")


def unchanged(
    read: Callable[[Session, SubmittedForm], object], page_dependency: Callable[..., Any] = admin_page
) -> Any:
    """Returns the dependency by which a route refuses a stale form.

    `page_dependency` checks the user first, so that only those who may use the page get as far as the comparison.
    """

    async def expect_what_was_seen(page: Annotated[PageContext, Depends(page_dependency)]) -> AsyncIterator[None]:
        request = page.request
        fields = {name: str(value) for name, value in (await request.form()).items()}
        if SEEN not in fields:
            yield
            return
        sent = SubmittedForm(page.user, {**fields, **request.query_params, **request.path_params})
        with expectations.expecting(lambda session: read(session, sent), fields[SEEN]) as expectation:
            # A route that adds something has its own message for a name that is in use.
            if expectation.version != expectations.ABSENT:
                await service_of(request, Database).run(expectations.compare, expectation)
            yield

    return Depends(expect_what_was_seen)
