"""How many of a day's tokens had no known price"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    for table in ("usage", "former_usage"):
        op.add_column(table, sa.Column("unpriced_tokens", sa.BigInteger(), nullable=False, server_default="0"))
        op.execute(f"UPDATE {table} SET unpriced_tokens = tokens WHERE cost = 0")
