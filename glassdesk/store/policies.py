"""Stores the admin's rules in their order, and the settings of single tools."""

from typing import Any

from sqlmodel import Session, col, func, select

from glassdesk.core.controls import ToolSettings, validate_as
from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.store import servers
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.rules import NewRule, Rule
from glassdesk.store.tables.gate import RuleRow, ToolSettingsRow

MAX_RULES = 2000


@reading
def list_rules(session: Session) -> list[Rule]:
    return [Rule.model_validate(row) for row in session.exec(select(RuleRow).order_by(col(RuleRow.place)))]


def put_rule(session: Session, rule: NewRule, covers: list[str] | None, rule_id: int | None) -> Rule:
    """Replaces the rule that has this id. Without an id, it adds a rule after all others."""
    lock(session, "policy")
    servers.get_by_name(session, rule.server)
    count, last_place = session.exec(select(func.count(), func.max(RuleRow.place))).one()
    if rule_id is None and count >= MAX_RULES:
        raise TooLarge(_("There can be %(n)d rules: remove some first.", n=MAX_RULES))
    columns: dict[str, Any] = rule.model_dump() | {"covers": covers}
    next_place = (last_place or 0) + 1
    row = RuleRow(place=next_place, **columns) if rule_id is None else _get_rule(session, rule_id)
    session.add(row.sqlmodel_update(columns))
    session.flush()
    return Rule.model_validate(row)


def move_rule(session: Session, rule_id: int, up: bool) -> None:
    lock(session, "policy")
    row = _get_rule(session, rule_id)
    place = col(RuleRow.place)
    if up:
        nearest_first = select(RuleRow).where(place < row.place).order_by(place.desc())
    else:
        nearest_first = select(RuleRow).where(place > row.place).order_by(place)
    neighbour = session.exec(nearest_first.limit(1)).first()
    if neighbour:
        row.place, neighbour.place = neighbour.place, row.place


def remove_rule(session: Session, rule_id: int) -> None:
    session.delete(_get_rule(session, rule_id))


def change_settings(session: Session, server: str, tool: str, changes: dict[str, Any]) -> None:
    lock(session, "policy")
    row = session.get(ToolSettingsRow, (servers.get_by_name(session, server).name, tool))
    stored = row.settings if row else {}
    settings = validate_as(ToolSettings, stored | changes)
    session.merge(ToolSettingsRow(server=server, tool=tool, settings=settings.model_dump(exclude_none=True)))


def _get_rule(session: Session, rule_id: int) -> RuleRow:
    fits_the_column = 0 < rule_id < 2**31
    if fits_the_column and (row := session.get(RuleRow, rule_id)):
        return row
    raise NotFound(_("There is no such rule: it may have been removed."))
