"""The reply to a request that failed."""

from refclass.app.schemas.base import Reply
from refclass.app.schemas.errors import FieldError
from refclass.core.notices import Part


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
