"""The secrets that placeholders stand for, and a step's arguments as the audit log has them"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("steps", sa.Column("logged_arguments", sa.JSON(), nullable=True))
    op.create_table(
        "masked",
        sa.Column("step_id", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("prefix", sa.String(), nullable=False),
        sa.Column("sealed", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["step_id"], ["steps.id"], name=op.f("fk_masked_step_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_masked_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("step_id", name=op.f("pk_masked")),
    )
    op.create_index(op.f("ix_masked_user_id_prefix"), "masked", ["user_id", "prefix"])
