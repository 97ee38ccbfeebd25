"""Each model's history and statement, and who submitted a job."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("submitted_by", sa.Text))
    op.add_column("models", sa.Column("statement", sa.Text))
    op.create_table(
        "events",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("from_version", sa.Integer),
        sa.Column("key", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("at", sa.Double, nullable=False),
    )
    # Jobs outlive their versions, and say when each was trained. Nothing says by whom.
    op.execute(
        "INSERT INTO events (name, number, action, version, at) "
        "SELECT name, version, 'trained', version, ended_at FROM jobs "
        "WHERE kind IN ('train', 'robust-train') AND status = 'succeeded'"
    )
