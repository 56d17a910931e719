"""Stores which groups get each workflow."""

from sqlmodel import Session, select

from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.automations import WorkflowGrantRow

# These are groups by a workflow's name. None stands for everyone.
Grants = dict[str, list[str] | None]


@reading
def read_all(session: Session) -> Grants:
    return {row.name: row.groups for row in session.exec(select(WorkflowGrantRow))}


def put(session: Session, name: str, groups: list[str] | None) -> None:
    session.merge(WorkflowGrantRow(name=name, groups=groups))
