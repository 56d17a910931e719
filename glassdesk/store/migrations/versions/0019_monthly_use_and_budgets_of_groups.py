"""Each month's use by group and model, and the groups' budgets"""

from collections import Counter, defaultdict
from datetime import date

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_AMOUNTS = ("tokens", "cost", "unpriced_tokens")


def upgrade() -> None:
    op.create_table(
        "group_budgets",
        sa.Column("folded_group", sa.String(), nullable=False),
        sa.Column("group", sa.String(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=True),
        sa.Column("cost", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("folded_group", name=op.f("pk_group_budgets")),
    )
    monthly_usage = op.create_table(
        "monthly_usage",
        sa.Column("month", sa.Date(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("folded_group", sa.String(), nullable=False),
        sa.Column("group", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=False),
        sa.Column("unpriced_tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("month", "scope", "folded_group", "group", "model", name=op.f("pk_monthly_usage")),
    )
    # Earlier use stays in the totals. Nobody recorded its groups, and today's may be others.
    rows = []
    for month, amounts in _sum_earlier_use().items():
        for scope in ("all", "unrecorded"):
            rows.append({"month": month, "scope": scope, "folded_group": "", "group": "", "model": "", **amounts})
    op.bulk_insert(monthly_usage, rows)


def _sum_earlier_use() -> dict[date, Counter[str]]:
    months: dict[date, Counter[str]] = defaultdict(Counter)
    for name in ("usage", "former_usage"):
        table = sa.table(name, sa.column("day", sa.Date()), *map(sa.column, _AMOUNTS))
        for day, *amounts in op.get_bind().execute(sa.select(table)):
            months[day.replace(day=1)].update(dict(zip(_AMOUNTS, amounts, strict=True)))
    return months
