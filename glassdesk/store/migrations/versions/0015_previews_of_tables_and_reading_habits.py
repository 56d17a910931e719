"""Previews of tables, and reading habits"""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "reading_habits",
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("shape", sa.String(), nullable=False),
        sa.Column("upload_id", sa.String(), nullable=True),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["uploads.id"], name=op.f("fk_reading_habits_upload_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_reading_habits_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_id", "shape", name=op.f("pk_reading_habits")),
    )
    with op.batch_alter_table("reading_habits", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_reading_habits_upload_id"), ["upload_id"], unique=False)

    op.create_table(
        "upload_previews",
        sa.Column("upload_id", sa.String(), nullable=False),
        sa.Column("table_name", sa.String(), nullable=False),
        sa.Column("sheet", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["uploads.id"], name=op.f("fk_upload_previews_upload_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("upload_id", "table_name", name=op.f("pk_upload_previews")),
    )
    with op.batch_alter_table("uploads", schema=None) as batch_op:
        batch_op.add_column(sa.Column("spelling", sa.JSON(), server_default="{}", nullable=False))
