"""What is done about findings: bad cells are blanked, and bad rows are left out."""

from dataclasses import replace

import numpy as np

from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.data.features import Feature, FeatureMap
from refclass.core.screening.audit import Audit
from refclass.core.screening.findings import CELLS_BLANKED, ROWS_LEFT_OUT
from refclass.core.screening.flags import NOTHING, UNEXPECTED, WEIGHTLESS, RowFlags
from refclass.core.screening.weights import Screening, SetAside

DONE: dict[str | None, str] = {ROWS_LEFT_OUT: "left out", CELLS_BLANKED: "cell blanked"}


def mend(cohort: Cohort, found: Audit) -> Cohort:
    """Return the cohort with its bad cells blank, and each copy of a row as the same patient."""
    if (found.originals != np.arange(len(found.originals))).any():
        patients = cohort.outcome.patient_codes[found.originals]
        cohort = replace(cohort, outcome=cohort.outcome.with_patients(patients))
    bad = [
        (accident.column, accident)
        for accident in found.accidents
        if accident.column is not None and accident.finding.remedy in DONE
    ]
    if not bad:
        return cohort
    cells, columns = cohort.cells.copy(), list(cohort.features.columns)
    for index, accident in bad:
        cells[accident.rows[found.originals], index] = np.nan
        # A new patient's 999 is a blank too. A zero that was rare may be true, so it is kept.
        if accident.code or (accident.code == 0 and accident.rows.mean() >= SELDOM_MISSING):
            cells[cells[:, index] == accident.code, index] = np.nan
            codes = (*columns[index].missing_values, accident.code)
            columns[index] = replace(columns[index], missing_values=codes)
    changed = {index for index, _ in bad}
    features = [feature for feature in cohort.features.features if feature.column not in changed]
    for index in changed:
        values = cells[:, index]
        share = float(np.isnan(values).mean())
        columns[index] = replace(columns[index].ranging_over(values), missing_share=share)
        features.append(Feature(index, "number", None, float(np.nanmedian(values / 2) * 2)))
        if share >= SELDOM_MISSING:
            features.append(Feature(index, "missing", None, share))
    features.sort(key=lambda feature: columns[feature.column].name)
    return replace(cohort, features=FeatureMap(tuple(columns), tuple(features)), cells=cells)


def screening_of(cohort: Cohort, found: Audit, flags: RowFlags, gap: float | None) -> Screening:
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
        reason = f"{DONE.get(finding.remedy, 'kept as it is')}: {finding.message.removesuffix('.')}"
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
            if one.remedy in DONE
        ),
        rows_left_out_by_audit=int(left_out.sum()),
        rows_with_blanked_cells=int((blanked & (weights > 0)).sum()),
    )
