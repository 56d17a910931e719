"""What admins have set for writes' readers, and the fields that writes have proved"""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "readers",
        sa.Column("server", sa.String(), nullable=False),
        sa.Column("tool", sa.String(), nullable=False),
        sa.Column("correction", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["server"], ["servers.name"], name=op.f("fk_readers_server"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("server", "tool", name=op.f("pk_readers")),
    )
    op.create_table(
        "proofs",
        sa.Column("server", sa.String(), nullable=False),
        sa.Column("tool", sa.String(), nullable=False),
        sa.Column("pairing", sa.String(), nullable=False),
        sa.Column("proof", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["server"], ["servers.name"], name=op.f("fk_proofs_server"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("server", "tool", "pairing", "proof", name=op.f("pk_proofs")),
    )
