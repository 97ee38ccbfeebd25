"""The one call by which a learner has its table audited, mended and, if asked, weighed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools
from refclass.core.data.cohort import Cohort
from refclass.core.linear.moments import top_variance
from refclass.core.notices import Notice, counted, option, say
from refclass.core.screening.audit import Audit, audit, mend
from refclass.core.screening.findings import CELLS_BLANKED, ROWS_LEFT_OUT, Findings
from refclass.core.screening.flags import (
    CROWDED,
    NOTHING,
    UNEXPECTED,
    WEIGHT_DIGITS,
    WEIGHTLESS,
    RowFlags,
)
from refclass.core.screening.scale import robust_scale
from refclass.core.screening.sites import find_sites
from refclass.core.screening.survey import REACH, survey
from refclass.core.screening.weights import Screening, ScreeningReport, SetAside

VARIANCE_ROWS = 1000  # give a variance to a twentieth of itself
_DONE: dict[str | None, str] = {ROWS_LEFT_OUT: "left out", CELLS_BLANKED: "cell blanked"}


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
        screening = _screening(self.cohort, self.audit, flags, duality_gap)
        warnings = _poison_may_outnumber(self.cohort.outcome.positive[self.kept], max_noise_rate)
        return replace(self, screening=screening, noise_warnings=warnings)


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
    found = audit(cohort, sites, seed, remedy)
    cohort = mend(cohort, found)
    if max_noise_rate is None:
        return Screened(cohort, _screening(cohort, found, _in_full(cohort, found), None), found)
    kept = cohort.take(found.kept)
    flags = _far_and_crowded(kept, max_noise_rate, np.random.default_rng(seed))
    warnings = _poison_may_outnumber(kept.outcome.positive, max_noise_rate)
    return Screened(cohort, _screening(cohort, found, flags, None), found, warnings)


def _screening(cohort: Cohort, found: Audit, flags: RowFlags, gap: float | None) -> Screening:
    """Return every row's weight, with each finding as a reason. flags: of the rows kept."""
    kept = found.kept
    weights, suspicion = np.zeros((2, len(kept)))
    weights[kept], suspicion[kept] = flags.weights, flags.suspicion
    reasons = np.full(len(kept), WEIGHTLESS, dtype=object)
    reasons[kept] = flags.reasons(cohort if kept.all() else cohort.take(kept))
    left_out, blanked = np.zeros((2, len(kept)), dtype=bool)
    for accident in found.accidents:
        rows, finding = accident.rows, accident.finding
        left_out |= rows & (finding.remedy == ROWS_LEFT_OUT)
        blanked |= rows & (finding.remedy == CELLS_BLANKED)
        # Roughly the chance that a row is sound all the same. It only ranks the rows for review.
        whole_row = accident.column is None or finding.remedy == ROWS_LEFT_OUT
        sound = 0 if whole_row else 0.1 if accident.code == 0 else 0.01
        suspicion[rows] = 1 - (1 - suspicion[rows]) * sound
        reason = (
            f"{_DONE.get(finding.remedy, 'kept as it is')}: {finding.message.removesuffix('.')}"
        )
        before = reasons[rows]
        empty = (before == NOTHING) | (before == UNEXPECTED) | (before == WEIGHTLESS)
        reasons[rows] = np.where(empty, reason, f"{reason}; " + before)
    return Screening(
        weights,
        suspicion,
        tuple(reasons),
        flags.variance_before,
        flags.variance_after,
        gap,
        set_aside=tuple(
            SetAside(one.code, one.column, one.group, one.rows, str(one.remedy))
            for one in found.findings
            if one.remedy in _DONE
        ),
        rows_left_out_by_audit=int(left_out.sum()),
        rows_with_blanked_cells=int((blanked & (weights > 0)).sum()),
    )


def _in_full(cohort: Cohort, found: Audit) -> RowFlags:
    kept = np.flatnonzero(found.kept)
    values = cohort.features.values(cohort.cells[kept[:: len(kept) // VARIANCE_ROWS + 1]])
    scale, none = robust_scale(values), np.zeros(len(kept))
    deviations = scale.compact_deviations(values).clip(-REACH, REACH)
    variance = top_variance(deviations, np.ones(len(values)))
    return RowFlags(scale, 1 - none, none, none > 0, {CROWDED: none}, variance, variance)


def _far_and_crowded(cohort: Cohort, rate: float, random: np.random.Generator) -> RowFlags:
    """No row is judged by its label, since that would take one rule for the whole table."""
    values = cohort.features.values(cohort.cells)
    seen = survey(values, cohort.features.gaps(cohort.cells), rate, random)
    weights, losses = seen.weights.round(WEIGHT_DIGITS), {CROWDED: 1 - 1 / seen.crowding}
    variances = (top_variance(seen.deviations, one) for one in (np.ones(len(values)), weights))
    return RowFlags(seen.scale, weights, 1 - seen.weights, seen.pruned, losses, *variances)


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
