"""What `max_noise_rate` does about findings: blank bad cells, and leave bad rows out."""

from dataclasses import replace

import numpy as np

from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.data.features import Feature, FeatureMap
from refclass.core.screening.accidents.table import Accident
from refclass.core.screening.audit import Audit
from refclass.core.screening.reasons import NOTHING, UNEXPECTED, WEIGHTLESS
from refclass.core.screening.weights import Screening

CONVENTION = 0.25  # of the rows; docs/findings.md says why so common a zero is kept


def mend(cohort: Cohort, found: Audit) -> Cohort:
    """Return the cohort with its bad cells blank, and their columns learnt again."""
    bad = [accident for accident in found.accidents if _is_blanked(accident)]
    changed = {accident.column for accident in bad if accident.column is not None}
    if not changed:
        return cohort
    cells, columns = cohort.cells.copy(), list(cohort.features.columns)
    for accident in bad:
        if (index := accident.column) is None:
            continue
        cells[accident.rows[found.originals], index] = np.nan
        # A new patient's 999 is a blank too. A zero that was rare may be true, so it is kept.
        if accident.code or (accident.code == 0 and accident.rows.mean() >= SELDOM_MISSING):
            cells[cells[:, index] == accident.code, index] = np.nan
            codes = (*columns[index].missing_values, accident.code)
            columns[index] = replace(columns[index], missing_values=codes)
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


def _is_blanked(accident: Accident) -> bool:
    usual_zero = accident.code == 0 and accident.rows.mean() >= CONVENTION
    return not usual_zero and accident.finding.code != "never_filled"


def with_copies_joined(cohort: Cohort, found: Audit) -> Cohort:
    """Take a copy for its original's patient, so that the two share a fold."""
    if (found.originals == np.arange(len(found.originals))).all():
        return cohort
    patients = cohort.outcome.patient_codes[found.originals]
    return replace(cohort, outcome=cohort.outcome.with_patients(patients))


def whole_table(screening: Screening, found: Audit) -> Screening:
    """Extend a screening of the kept rows to all rows, with each finding as a reason."""
    kept = found.kept
    weights, suspicion = np.zeros(len(kept)), np.zeros(len(kept))
    weights[kept], suspicion[kept] = screening.weights, screening.suspicion
    reasons = np.full(len(kept), WEIGHTLESS, dtype=object)
    reasons[kept] = screening.reasons
    for accident in found.accidents:
        rows = accident.rows
        if accident.column is None or accident.doubtful_labels:
            remedy, suspicion[rows] = "left out", 1
        elif _is_blanked(accident):
            remedy = "cell blanked"
            suspicion[rows] = 1 - (1 - suspicion[rows]) * (0.1 if accident.code == 0 else 0.01)
        else:
            remedy = "cell kept as it is"
        reason = f"{remedy}: {accident.finding.message.removesuffix('.')}"
        before = reasons[rows]
        empty = (before == NOTHING) | (before == UNEXPECTED) | (before == WEIGHTLESS)
        reasons[rows] = np.where(empty, reason, f"{reason}; " + before)
    return replace(screening, weights=weights, suspicion=suspicion, reasons=tuple(reasons))
