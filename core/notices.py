"""What the product tells its user: refusals and warnings. Neither may quote a patient's value."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code, message, field)
        self.code, self.message, self.field = code, message, field
        self._faults: tuple[InputError, ...] = ()

    @classmethod
    def of_all(cls, faults: Sequence["InputError"]) -> "InputError":
        """Return one refusal with every message, and the code and the field of the first."""
        error = cls(faults[0].code, " ".join(fault.message for fault in faults), faults[0].field)
        error._faults = tuple(faults)
        return error

    @property
    def faults(self) -> tuple["InputError", ...]:
        """A refusal for each bad field."""
        return self._faults or (self,)

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Notice:
    """A warning: the result stands, but read it with this in mind."""

    code: str
    """What kind of warning this is. Later releases may add codes."""
    message: str
    """What to be wary of, in words."""
    feature: str | None = None
    """The column it concerns, if it concerns one."""


def unknown_column(name: str, known: Iterable[str], field: str) -> InputError:
    """Return the refusal of a column name, with the nearest known one."""
    by_lowercase = {column.lower(): column for column in known}
    shown = name[:80]
    nearest = difflib.get_close_matches(shown.lower(), by_lowercase, n=1, cutoff=0)
    hint = f" The nearest known one is '{by_lowercase[nearest[0]]}'." if nearest else ""
    return InputError("unknown_column", f"There is no column '{shown}'.{hint}", field)
