"""A schedule's single time, condition and files, the day that a run is due, and threads that are not listed"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("threads", sa.Column("is_listed", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("runs", sa.Column("due_on", sa.Date(), nullable=True))
    op.add_column("schedules", sa.Column("once_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("schedules", sa.Column("sealed_options", sa.String(), nullable=True))
    op.add_column("schedules", sa.Column("read_up_to", sa.JSON(), nullable=True))
    op.add_column("schedules", sa.Column("has_run_once", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("firings", sa.Column("due_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("firings", sa.Column("outcome", sa.String(), nullable=True))
    op.add_column("firings", sa.Column("files", sa.JSON(), nullable=True))
