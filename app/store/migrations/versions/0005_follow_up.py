"""The facts of a job's error, an outcome's follow-up, and what tells a retried answer."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("error_parts", sa.JSON))
    op.create_index("jobs_by_model", "jobs", ["name", "id"])
    op.add_column("entries", sa.Column("delivery", sa.LargeBinary))
    op.create_index("entries_by_delivery", "entries", ["ledger", "delivery"])
    op.add_column("outcomes", sa.Column("time", sa.Double))
    op.add_column("outcomes", sa.Column("competing", sa.Boolean))
