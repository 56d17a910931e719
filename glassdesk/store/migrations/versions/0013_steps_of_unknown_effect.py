"""Whether a step's tool was not known to be a read or a write"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("steps", sa.Column("is_effect_unknown", sa.Boolean(), nullable=False, server_default=sa.false()))
