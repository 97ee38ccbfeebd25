"""What the audit says of a training table. It holds counts and ratios, and no patient's value."""

from collections.abc import Iterator
from dataclasses import dataclass

from refclass.core.notices import Notice, Worded, joined, option, say

CELLS_BLANKED, ROWS_LEFT_OUT, NO_REMEDY = "cells_blanked", "rows_left_out", "none"


@dataclass(frozen=True)
class FindingPicture:
    """Paired bars, from 0 to 1: the rows concerned beside the rest."""

    measure: str
    """What a bar's height is, such as "Share of values"."""
    axis: str
    """What the bins divide, such as "Times the median of the rest"."""
    bins: tuple[str, ...]
    """The bins' names, in order."""
    group_label: str
    """The rows concerned, in words."""
    group: tuple[float | None, ...]
    """Their bar in each bin. Null for a rate among fewer than five rows."""
    rest_label: str
    """The rows that they are compared with, in words."""
    rest: tuple[float | None, ...]
    """Those rows' bars."""


@dataclass(frozen=True)
class Finding(Worded):
    """One likely accident in the training table."""

    code: str
    """What kind of accident this is. Later releases may add codes."""
    column: str | None
    """The column it concerns: the target for wrong labels, and null for whole rows."""
    group: str | None
    """A site, or a period if the table was audited by date. Null if the rows are scattered."""
    rows: int
    """How many rows it concerns."""
    message: str
    """The cause, in words that can be sent to the site."""
    picture: FindingPicture
    remedy: str | None = None
    """`cells_blanked`, `rows_left_out` or `none`. Null if the version did not record it."""

    @property
    def warning(self) -> Notice:
        """The cause, and what training did about it."""
        if self.remedy == ROWS_LEFT_OUT:
            done = say("Those rows were left out.")
        elif self.remedy == CELLS_BLANKED:
            done = say("Those cells were read as blank.")
        elif self.code == "missing_code":
            done = say(
                "It was read as a number: to blank it, use {it}.", it=option("missing_values")
            )
        else:
            done = say("Nothing was changed.")
        return Notice(self.code, joined([self.message, done]), self.column)


@dataclass(frozen=True)
class Findings:
    """The audit's result. It iterates over its items."""

    items: tuple[Finding, ...]
    """Those that concern the most rows come first."""
    looked_for: tuple[str, ...]
    """What was looked for, and what could not be. No finding is no proof of a sound table."""

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Finding:
        return self.items[index]

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return tuple(found.warning for found in self.items)
