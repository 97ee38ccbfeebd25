"""What any caller may be told: the service's health, who the caller is, and what went wrong."""

from refclass.app.schemas.base import Reply
from refclass.app.schemas.errors import FieldError
from refclass.core.notices import Part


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


class Problem(Reply):
    """What went wrong, as RFC 9457 lays out. It never quotes a patient's value."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The cause and the remedy."""
    code: str
    """For programs, such as `unknown_model`. Later releases may add codes."""
    errors: tuple[FieldError, ...]
    parts: tuple[Part, ...] = ()
    """`detail` as words and facts, to word it in another way. Empty if it is plain text."""
