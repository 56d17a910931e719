"""Offered models, and the model of each chat"""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "offered_models",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("groups", sa.JSON(), nullable=True),
        sa.Column("sealed_choice", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_offered_models")),
    )
    op.add_column("runs", sa.Column("model", sa.String(), nullable=True))
    op.add_column("runs", sa.Column("answered_by", sa.String(), nullable=True))
    op.add_column("threads", sa.Column("model", sa.String(), nullable=True))
    op.add_column("threads", sa.Column("author_groups", sa.JSON(), nullable=True))
