"""The facts of a job's error, and each model's jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("error_parts", sa.JSON))
    op.create_index("jobs_by_model", "jobs", ["name", "id"])
