"""What is done about findings: bad cells are blanked, and bad rows are left out."""

from dataclasses import replace

import numpy as np

from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.data.features import Feature, FeatureMap
from refclass.core.screening.audit import Audit
from refclass.core.screening.findings import CELLS_BLANKED, ROWS_LEFT_OUT
from refclass.core.screening.reasons import NOTHING, UNEXPECTED, WEIGHTLESS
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


def whole_table(screening: Screening, found: Audit) -> Screening:
    """Extend a screening of the kept rows to all rows, with each finding as a reason."""
    kept = found.kept
    weights, suspicion = np.zeros((2, len(kept)))
    weights[kept], suspicion[kept] = screening.weights, screening.suspicion
    reasons = np.full(len(kept), WEIGHTLESS, dtype=object)
    reasons[kept] = screening.reasons
    left_out, blanked = np.zeros((2, len(kept)), dtype=bool)
    for accident in found.accidents:
        rows, finding = accident.rows, accident.finding
        left_out |= rows & (finding.remedy == ROWS_LEFT_OUT)
        blanked |= rows & (finding.remedy == CELLS_BLANKED)
        suspicion[rows] = 1 - (1 - suspicion[rows]) * accident.chance_of_truth
        reason = f"{DONE.get(finding.remedy, 'kept as it is')}: {finding.message.removesuffix('.')}"
        before = reasons[rows]
        empty = (before == NOTHING) | (before == UNEXPECTED) | (before == WEIGHTLESS)
        reasons[rows] = np.where(empty, reason, f"{reason}; " + before)
    return replace(
        screening,
        weights=weights,
        suspicion=suspicion,
        reasons=tuple(reasons),
        set_aside=tuple(
            SetAside(one.code, one.column, one.group, one.rows, str(one.remedy))
            for one in found.findings
            if one.remedy in DONE
        ),
        rows_left_out_by_audit=int(left_out.sum()),
        rows_with_blanked_cells=int((blanked & (weights > 0)).sum()),
    )


def with_copies_joined(cohort: Cohort, found: Audit) -> Cohort:
    return cohort
