"""Reads each month's use, and stores the groups' budgets."""

from datetime import date

from sqlmodel import Session, col, delete, select

from glassdesk.features.costs.shapes import GroupBudget, Limits, Use, UseLine
from glassdesk.store import group_budgets
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.costs import GroupBudgetRow, MonthlyUsageRow


@reading
def list_use(session: Session, month: date | None, scope: str | None = None) -> list[UseLine]:
    """Lists the use of one month, or of all, with the latest first. A group's spellings are added up."""
    rows = select(MonthlyUsageRow)
    if month:
        rows = rows.filter_by(month=month)
    if scope:
        rows = rows.filter_by(scope=scope)
    order = (MonthlyUsageRow.scope, MonthlyUsageRow.folded_group, MonthlyUsageRow.model, MonthlyUsageRow.group)
    lines: dict[tuple[date, str, str, str], UseLine] = {}
    spellings: dict[str, str] = {}
    for row in session.exec(rows.order_by(col(MonthlyUsageRow.month).desc(), *order)):
        key = (row.month, row.scope, row.folded_group, row.model)
        if key not in lines:
            group = spellings.setdefault(row.folded_group, row.group) or None
            lines[key] = UseLine(month=f"{row.month:%Y-%m}", scope=row.scope, group=group, model=row.model or None)
        lines[key].add(Use(tokens=row.tokens, cost=row.cost, unpriced_tokens=row.unpriced_tokens))
    return list(lines.values())


@reading
def list_budgets(session: Session) -> list[GroupBudget]:
    budgets = group_budgets.read_all(session)
    used = {folded: Use() for folded in budgets}
    for line in list_use(session, group_budgets.this_month(), "group"):
        folded = (line.group or "").casefold()
        if folded in used:
            used[folded].add(line)
    listed = []
    for folded, budget in sorted(budgets.items()):
        is_used_up = budget.find_limit_reached(used[folded].tokens, used[folded].cost) is not None
        listed.append(GroupBudget(**budget._asdict(), used=used[folded], is_used_up=is_used_up))
    return listed


def put_budget(session: Session, group: str, limits: Limits) -> None:
    lock(session, "policy")
    folded = group.casefold()
    if limits.tokens is None and limits.cost is None:
        session.exec(delete(GroupBudgetRow).filter_by(folded_group=folded))
    else:
        session.merge(GroupBudgetRow(folded_group=folded, group=group, tokens=limits.tokens, cost=limits.cost))
