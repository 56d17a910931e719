"""Audit entries for the set-up, the makers of tokens and passwords, and deleted users' usage"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("audit", sa.Column("action", sa.String(), nullable=True))
    op.add_column("audit", sa.Column("target", sa.String(), nullable=True))
    op.add_column("audit", sa.Column("decider_makers", sa.JSON(), nullable=True))
    op.add_column("users", sa.Column("password_makers", sa.JSON(), nullable=True))
    for table in ("audit", "credentials", "runs", "approvals", "schedules"):
        op.add_column(table, sa.Column("makers", sa.JSON(), nullable=True))
    op.create_index("ix_approvals_decided_by_decided_at", "approvals", ["decided_by", "decided_at"])

    op.create_table(
        "former_usage",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("day", "name", name=op.f("pk_former_usage")),
    )
