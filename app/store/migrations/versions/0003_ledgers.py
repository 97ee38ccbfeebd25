"""Ledgers, with their entries, counts and outcomes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("models", sa.Column("ledger", sa.BigInteger))
    op.create_table(
        "ledgers",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("keep_days", sa.Integer, nullable=False),
    )
    op.create_table(
        "entries",
        sa.Column("ledger", sa.BigInteger, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("key", sa.Text),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("risk", sa.Double, nullable=False),
        sa.Column("prediction", sa.Text, nullable=False),
        sa.Column("rule_columns", sa.JSON, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("reference", sa.LargeBinary),
    )
    op.create_index("entries_by_reference", "entries", ["ledger", "reference"])
    op.create_table(
        "tallies",
        sa.Column("ledger", sa.BigInteger, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("day", sa.Integer, nullable=False),
        sa.Column("patients", sa.Integer, nullable=False),
        sa.Column("flagged", sa.Integer, nullable=False),
        sa.Column("repeats", sa.Integer, nullable=False),
        sa.Column("counts", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "outcomes",
        sa.Column("ledger", sa.BigInteger, primary_key=True),
        sa.Column("entry", sa.Text, primary_key=True),
        sa.Column("reference", sa.LargeBinary, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("day", sa.Integer, nullable=False),
        sa.Column("risk", sa.Double, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("positive", sa.Boolean, nullable=False),
    )
    op.create_index("outcomes_by_reference", "outcomes", ["ledger", "reference", "version"])
    op.create_index("outcomes_by_version", "outcomes", ["ledger", "version", "entry"])
    op.create_table(
        "outcome_days",
        sa.Column("ledger", sa.BigInteger, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("day", sa.Integer, primary_key=True),
        sa.Column("outcomes", sa.Integer, nullable=False),
        sa.Column("positives", sa.Integer, nullable=False),
        sa.Column("expected", sa.Double, nullable=False),
    )
