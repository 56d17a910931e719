"""Replicas, editions, the audit log's tallies, and pgvector"""

import sqlalchemy as sa
from alembic import op

from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "replicas",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_replicas")),
    )
    op.add_column("runs", sa.Column("holder", sa.String(), nullable=True))

    op.create_table(
        "edition",
        sa.Column("name", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_edition")),
    )
    op.execute("INSERT INTO edition VALUES ('first')")

    op.create_table(
        "tallies",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("server", sa.String(), nullable=False),
        sa.Column("tool", sa.String(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        sa.Column("denied", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("day", "server", "tool", name=op.f("pk_tallies")),
    )
    op.execute(
        "INSERT INTO tallies SELECT date(time), substr(server, 1, 200), substr(tool, 1, 200),"
        " count(*) FILTER (WHERE phase = 'intent'), count(*) FILTER (WHERE status IN ('error', 'unknown')),"
        " count(*) FILTER (WHERE status = 'denied') FROM audit GROUP BY 1, 2, 3"
    )
    op.drop_index("ix_audit_user", "audit")
    for column in ("user", "server", "tool", "status"):
        op.create_index(f"ix_audit_{column}_id", "audit", [column, "id"])
    op.create_index("ix_audit_trace_id", "audit", ["trace_id"])

    if op.get_bind().dialect.name == "postgresql":
        try:
            op.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except sa.exc.DatabaseError as error:
            raise SetupError(
                _("PostgreSQL needs pgvector: install it, and run CREATE EXTENSION vector there as a superuser.")
            ) from error
        # They are made anew at the next search.
        op.execute("ALTER TABLE memories ALTER vector TYPE vector USING NULL")
