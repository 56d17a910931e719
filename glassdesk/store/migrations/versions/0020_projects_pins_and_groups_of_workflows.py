"""Projects, pinned threads, and the groups that get each workflow"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "workflow_grants",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("groups", sa.JSON(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_workflow_grants")),
    )
    op.create_table(
        "projects",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("instructions", sa.String(), nullable=False),
        sa.Column("collections", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_projects_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_projects")),
    )
    op.create_index(op.f("ix_projects_user_id"), "projects", ["user_id"])
    with op.batch_alter_table("threads") as threads:
        threads.add_column(sa.Column("is_pinned", sa.Boolean(), nullable=False, server_default=sa.false()))
        threads.add_column(sa.Column("project_id", sa.String(), nullable=True))
        threads.create_index(op.f("ix_threads_project_id"), ["project_id"])
        threads.create_foreign_key(
            op.f("fk_threads_project_id"), "projects", ["project_id"], ["id"], ondelete="SET NULL"
        )
