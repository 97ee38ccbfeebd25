"""The database's tables. A change here needs a migration. Times are seconds since 1970."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("filename", Text, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

# A name's row outlives its versions, so that no number is used twice.
models = Table(
    "models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_version", Integer, nullable=False),
    Column("live_version", Integer),
    Column("ledger", BigInteger),
    Column("statement", Text),
)

versions = Table(
    "versions",
    metadata,
    Column("name", Text, ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("folder", Text, nullable=False),
    Column("dataset_id", Text, nullable=False),
    Column("job_id", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    UniqueConstraint("job_id", name="one_version_per_job"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("dataset_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("version", Integer),
    Column("idempotency_key", Text),
    Column("progress", Double, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("faults", Integer, nullable=False),
    Column("lease_ends", Double),
    Column("waiting_for", Text),
    Column("error_code", Text),
    Column("error_message", Text),
    Column("created_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("submitted_by", Text),
    Column("error_parts", JSON),
    UniqueConstraint("idempotency_key", name="one_job_per_key"),
    Index("jobs_by_status", "status"),
    Index("jobs_by_model", "name", "id"),
)

# A model's history, which outlives its versions.
events = Table(
    "events",
    metadata,
    Column("name", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("action", Text, nullable=False),
    Column("version", Integer),
    Column("from_version", Integer),
    Column("key", Text),
    Column("reason", Text),
    Column("at", Double, nullable=False),
)

hooks = Table(
    "hooks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("definition", Text, nullable=False),
    ForeignKeyConstraint(
        ["name", "version"], ["versions.name", "versions.version"], ondelete="CASCADE"
    ),
)

# The latest that a clinician did with each card.
feedback = Table(
    "feedback",
    metadata,
    Column("name", Text, primary_key=True),
    Column("card", Text, primary_key=True),
    Column("outcome", Text, nullable=False),
    Column("at", Double, nullable=False),
)

spent_tokens = Table(
    "spent_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires", Double, nullable=False),
    Index("spent_tokens_by_expiry", "expires"),
)

# Folders to remove. Nothing else is ever removed, so a wrong or empty database costs no files.
discards = Table(
    "discards",
    metadata,
    Column("folder", Text, primary_key=True),
    Column("due", Double, nullable=False),
)

# On PostgreSQL, one row: the id that the data folder holds too.
pairing = Table("pairing", metadata, Column("id", Text, primary_key=True))

# The ledgers' tables have no foreign keys: a ledger is turned off at once, and emptied in parts.
ledgers = Table(
    "ledgers",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("keep_days", Integer, nullable=False),
)

entries = Table(
    "entries",
    metadata,
    Column("ledger", BigInteger, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("key", Text),
    Column("version", Integer, nullable=False),
    Column("risk", Double, nullable=False),
    Column("prediction", Text, nullable=False),
    Column("rule_columns", JSON, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("reference", LargeBinary),
    Column("delivery", LargeBinary),
    Index("entries_by_reference", "ledger", "reference"),
    Index("entries_by_delivery", "ledger", "delivery"),
)

# A day is counted from 1970, in UTC.
tallies = Table(
    "tallies",
    metadata,
    Column("ledger", BigInteger, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("day", Integer, nullable=False),
    Column("patients", Integer, nullable=False),
    Column("flagged", Integer, nullable=False),
    Column("repeats", Integer, nullable=False),
    Column("counts", LargeBinary, nullable=False),
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("ledger", BigInteger, primary_key=True),
    Column("entry", Text, primary_key=True),
    Column("reference", LargeBinary, nullable=False),
    Column("version", Integer, nullable=False),
    Column("day", Integer, nullable=False),
    Column("risk", Double, nullable=False),
    Column("label", Text, nullable=False),
    Column("positive", Boolean, nullable=False),
    Column("time", Double),
    Column("competing", Boolean),
    Index("outcomes_by_reference", "ledger", "reference", "version"),
    Index("outcomes_by_version", "ledger", "version", "entry"),
)

# The sums of `outcomes`, kept with them, so that the monitor need not read them all.
outcome_days = Table(
    "outcome_days",
    metadata,
    Column("ledger", BigInteger, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("outcomes", Integer, nullable=False),
    Column("positives", Integer, nullable=False),
    Column("expected", Double, nullable=False),
)
