"""The service's health, and who the caller is."""

from refclass.app.schemas.base import Reply


class Liveness(Reply):
    live: bool


class Readiness(Reply):
    ready: bool
    """Whether predictions can be made: the database and a worker answer."""
    database: bool
    workers: bool
    disk: bool
    """Whether the data folder has room. Predictions need none, so `ready` does not depend on it."""


class Caller(Reply):
    name: str | None
    """The key's name. Null when the service has no keys."""
    role: str
    """`admin`, `predict` or `metrics`."""
