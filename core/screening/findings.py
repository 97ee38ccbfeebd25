"""What the audit says of a training table. It holds counts and ratios, and no patient's value."""

from collections.abc import Iterator
from dataclasses import dataclass

from refclass.core.notices import Notice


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
class Finding:
    """One likely accident in the training table."""

    code: str
    """What kind of accident this is. Later releases may add codes."""
    column: str | None
    """The column it concerns: the target for wrong labels, and null for whole rows."""
    group: str | None
    """A level of `report_by`, or a period if that holds dates. Null if the rows are scattered."""
    rows: int
    """How many rows it concerns."""
    message: str
    """The cause, in words that can be sent to the site."""
    picture: FindingPicture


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
        return tuple(Notice(found.code, found.message, found.column) for found in self.items)
