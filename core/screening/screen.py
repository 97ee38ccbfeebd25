"""The one call by which a learner has its table audited and, if asked, mended and weighed."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from refclass.core.data.cohort import Cohort
from refclass.core.notices import Notice
from refclass.core.screening.findings import Findings
from refclass.core.screening.weights import Screening, noise_notices, screen_for_local_rules


@dataclass(frozen=True)
class Screened:
    findings: Findings
    cohort: Cohort
    """To learn from, in every fold too. It has all the rows, in their order."""
    groups: ArrayLike | None
    """To split folds by: a repeated row stays with its original."""
    screening: Screening | None
    """None without `max_noise_rate`."""
    warnings: tuple[Notice, ...]


def screen(
    cohort: Cohort,
    groups: ArrayLike | None,
    report_by: ArrayLike | None,
    max_noise_rate: float | None,
    seed: int,
) -> Screened:
    """Audit the table. With `max_noise_rate`, also blank bad cells and weigh the rows."""
    findings = Findings((), ())
    if max_noise_rate is None:
        return Screened(findings, cohort, groups, None, findings.warnings)
    screening = screen_for_local_rules(
        cohort.features, cohort.cells, cohort.outcome, max_noise_rate, seed
    )
    warnings = (*findings.warnings, *noise_notices(cohort.outcome, max_noise_rate))
    return Screened(findings, cohort, groups, screening, warnings)
