"""Change sets and their rows"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("thread_id", sa.String(), nullable=False),
        sa.Column("server", sa.String(), nullable=False),
        sa.Column("tool", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("tallies", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_changes_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_changes")),
    )
    op.create_index(op.f("ix_changes_run_id"), "changes", ["run_id"])
    op.create_index(op.f("ix_changes_source"), "changes", ["source"])
    op.create_index(op.f("ix_changes_thread_id"), "changes", ["thread_id"])
    op.create_index(op.f("ix_changes_user_id_created_at"), "changes", ["user_id", "created_at"])

    op.create_table(
        "change_rows",
        sa.Column("change_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("result", sa.String(), nullable=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("approvers", sa.String(), nullable=False),
        sa.Column("sealed", sa.String(), nullable=False),
        sa.Column("lane", sa.Integer(), nullable=True),
        sa.Column("is_sent", sa.Boolean(), nullable=False),
        sa.Column("is_settled", sa.Boolean(), nullable=False),
        sa.Column("looks_done", sa.Boolean(), nullable=False),
        sa.Column("source_number", sa.Integer(), nullable=True),
        sa.Column("taken_by", sa.String(), nullable=True),
        sa.Column("stands_out", sa.Boolean(), nullable=False),
        sa.Column("shares_record", sa.Boolean(), nullable=False),
        sa.Column("has_empty_cell", sa.Boolean(), nullable=False),
        sa.Column("is_unread", sa.Boolean(), nullable=False),
        sa.Column("changed_unasked", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["change_id"], ["changes.id"], name=op.f("fk_change_rows_change_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("change_id", "number", name=op.f("pk_change_rows")),
    )
    op.create_index(op.f("ix_change_rows_change_id_lane_number"), "change_rows", ["change_id", "lane", "number"])
    op.create_index(
        op.f("ix_change_rows_change_id_stands_out_number"), "change_rows", ["change_id", "stands_out", "number"]
    )
    op.create_index(op.f("ix_change_rows_change_id_status_number"), "change_rows", ["change_id", "status", "number"])

    op.add_column("audit", sa.Column("change", sa.JSON(), nullable=True))
