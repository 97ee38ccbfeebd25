"""What a version keeps of its tables for the report, since they may be deleted."""

from dataclasses import dataclass

from refclass.core.data.characteristics import Characteristics

COHORT, STRATA = "cohort.json", "strata.json"


@dataclass(frozen=True)
class TrainingTable:
    cohort: Characteristics
    """The rows that have an outcome, before any screen."""
    without_outcome: int | None = None
    """The file's other rows. None if that was not recorded."""
    patients: int | None = None
    """How many groups of `group_column` the cohort has."""


@dataclass(frozen=True)
class Stratum:
    """A column, such as sex or site, by which the card's rows are reported."""

    name: str
    levels: tuple[str, ...]
    codes: tuple[int, ...]
    """Each held-out row's level."""
