"""The one call by which a learner has its table audited, mended and, if asked, weighed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools
from refclass.core.data.cohort import Cohort
from refclass.core.notices import Notice, counted, option, say
from refclass.core.screening.audit import Audit, audit
from refclass.core.screening.findings import Findings
from refclass.core.screening.flags import RowFlags
from refclass.core.screening.remedy import mend, whole_table
from refclass.core.screening.sites import find_sites
from refclass.core.screening.weights import (
    Screening,
    ScreeningReport,
    explain_flags,
    far_and_crowded,
    in_full,
)


@dataclass(frozen=True)
class Screened:
    cohort: Cohort
    """To learn from, in every fold too. It has all the rows, with the weights given."""
    screening: Screening
    """Its weights multiply the cohort's."""
    audit: Audit
    noise_warnings: tuple[Notice, ...] = ()

    @property
    def findings(self) -> Findings:
        return self.audit.findings

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return (*self.findings.warnings, *self.noise_warnings)

    @property
    def kept(self) -> Bools:
        """(n_rows,): false for a row that the audit left out, and for a sample weight of 0."""
        return self.audit.kept

    def report(self) -> ScreeningReport:
        """Return what a card says of the rows, by the sites or dates that were audited."""
        return self.screening.summary(self.audit.grouping)

    def weighed(self, flags: RowFlags, max_noise_rate: float, duality_gap: float | None) -> Self:
        """Return this with a learner's weights. flags: of the kept rows."""
        kept = self.cohort.take(self.kept)
        screening = explain_flags(
            kept.features, kept.features.values(kept.cells), flags, duality_gap
        )
        return replace(
            self,
            screening=whole_table(screening, self.audit),
            noise_warnings=_poison_may_outnumber(kept.outcome.positive, max_noise_rate),
        )


def screen(
    cohort: Cohort,
    report_by: ArrayLike | None,
    max_noise_rate: float | None,
    seed: int,
    remedy: bool = True,
    others: Mapping[str, ArrayLike] | None = None,
) -> Screened:
    """Audit the table, blank its bad cells and leave its bad rows out.

    report_by: (n_rows,), each row's site or date. If None, a column of sites is looked for.
    max_noise_rate: also weigh down far rows and crowds of near copies, up to this share.
    remedy: if false, the findings change no cell and no weight.
    others: columns that are not learnt from, each (n_rows,), among which the sites may be.
    """
    sites = find_sites(cohort, others or {}) if report_by is None else report_by
    found = audit(cohort, sites, seed)
    found = found if remedy else found.only_reported(cohort.outcome.weights > 0)
    cohort = mend(cohort, found)
    screened = Screened(cohort, whole_table(in_full(cohort, found.kept), found), found)
    if max_noise_rate is None:
        return screened
    flags = far_and_crowded(cohort.take(found.kept), max_noise_rate, np.random.default_rng(seed))
    return screened.weighed(flags, max_noise_rate, None)


def _poison_may_outnumber(positive: Bools, max_noise_rate: float) -> tuple[Notice, ...]:
    """The class as seen includes the poison, and the screen needs honest rows to be most of it."""
    rarer = int(min(positive.sum(), (~positive).sum()))
    if max_noise_rate <= (safe := rarer / len(positive) / 4):
        return ()
    message = say(
        "Only {rarer} the rarer outcome, and up to {rate:.1%} of all rows may be poison. Poison "
        "aimed at that outcome could rival its real rows, and then cannot be told from them. Set "
        "{lower} if you can vouch for that, or check those rows at their source.",
        rarer=counted(rarer, "row has", "rows have"),
        rate=max_noise_rate,
        lower=option("max_noise_rate", float(f"{safe:.2g}")),
    )
    return (Notice("poison_may_outnumber", message),)
