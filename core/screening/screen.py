"""The one call by which a learner has its table audited and, if asked, mended and weighed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.data.cohort import Cohort
from refclass.core.notices import Notice
from refclass.core.screening.audit import audit
from refclass.core.screening.findings import Findings
from refclass.core.screening.remedy import mend, whole_table, with_copies_joined
from refclass.core.screening.weights import Screening, noise_notices, screen_for_local_rules


@dataclass(frozen=True)
class Screened:
    findings: Findings
    cohort: Cohort
    """To learn from, in every fold too. It has all the rows, in their order."""
    screening: Screening | None
    """None without `max_noise_rate`."""
    warnings: tuple[Notice, ...]


def screen(
    cohort: Cohort,
    report_by: ArrayLike | None,
    max_noise_rate: float | None,
    seed: int,
) -> Screened:
    """Audit the table. With `max_noise_rate`, also blank bad cells and weigh the rows."""
    found = audit(cohort, report_by, seed)
    findings = found.findings
    if max_noise_rate is None:
        return Screened(findings, cohort, None, findings.warnings)
    cohort, kept = mend(cohort, found), np.flatnonzero(found.kept)
    cells, outcome = cohort.cells[kept], cohort.outcome.positive[kept]
    screening = screen_for_local_rules(cohort.features, cells, outcome, max_noise_rate, seed)
    warnings = (*findings.warnings, *noise_notices(outcome, max_noise_rate))
    return Screened(
        findings, with_copies_joined(cohort, found), whole_table(screening, found), warnings
    )
