"""The service's one family of errors. No message may quote a patient's value."""

import errno
from dataclasses import dataclass

from refclass.core.notices import InputError, Worded

MOST_ERRORS = 20  # in one refusal


@dataclass(frozen=True)
class FieldError(Worded):
    field: str
    """Where in the request, such as `patients.3.age`."""
    message: str


class ServiceError(Exception):
    """Something that the caller is told: a stable code, and the cause with its remedy."""

    def __init__(self, code: str, message: str, errors: tuple[FieldError, ...] = ()) -> None:
        super().__init__(code, message, errors)
        self.code, self.message, self.errors = code, message, errors

    def __str__(self) -> str:
        return self.message


class Invalid(ServiceError):
    """The request cannot be carried out as written."""


class Unauthenticated(ServiceError):
    """The request has no known key."""


class Forbidden(ServiceError):
    """The caller may not do this."""


class NotFound(ServiceError):
    """There is no such thing."""


class Conflict(ServiceError):
    """The request clashes with the present state."""


class Unmet(ServiceError):
    """A precondition fails: the prefetch lacks data, or what the caller read has changed."""


class TooLarge(ServiceError):
    """A limit on size is passed."""


class WrongMediaType(ServiceError):
    """The body is not of the type that the route takes."""


class Busy(ServiceError):
    """A queue is full."""


class Unavailable(ServiceError):
    """A part that this request needs is away."""


class Damaged(Unavailable):
    """Stored files are not as they were written, or not there."""


class DiskFull(ServiceError):
    """There is no room to write."""


def disk_full() -> DiskFull:
    return DiskFull("disk_full", "The service's disk is full. Free some space, then try again.")


def explain(error: BaseException) -> ServiceError | None:
    """Return what to tell the caller about an exception, or None if it is a fault of our own."""
    if isinstance(error, ServiceError):
        return error
    if isinstance(error, InputError):
        kind = TooLarge if error.code == "too_large" else Invalid
        errors = (FieldError(error.field, error.message),) if error.field else ()
        return kind(error.code, error.message, errors)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return disk_full()
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS, errno.EIO):
        message = f"The data folder cannot be used ({error.strerror}). Check its disk and rights."
        return Unavailable("storage_unavailable", message)
    return None


def internal_error() -> ServiceError:
    return ServiceError("internal_error", "The service failed. Its log has the details.")
