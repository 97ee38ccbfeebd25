"""Revising a model on a local table, and measuring the result there."""

from dataclasses import dataclass, replace

from refclass.core.additive.recalibration import check_outcomes, fit_recalibration, usable_slope
from refclass.core.data.arrays import Floats
from refclass.core.explain.model import Model
from refclass.core.explain.recalibrated import recalibrated
from refclass.core.metrics.calibration import calibration
from refclass.core.metrics.held_out import HeldOut
from refclass.core.training.pipeline import threshold_for

ROUNDS = 3  # for a model whose risks move with its threshold; they move little after the second
BEFORE = "before_recalibration"


@dataclass(frozen=True)
class Revised:
    model: Model
    held_out: HeldOut
    """The revised model's own risks on the table."""
    fitted_slope: bool


def revise_on(
    model: Model,
    cells: Floats,
    before: HeldOut,
    recalibrate: bool,
    threshold: float | None,
    sensitivity: float | None,
) -> Revised:
    """before: the model's risks for the table's cells, (n_rows, n_columns).

    threshold, sensitivity: at most one. With neither, the threshold stays.
    """
    seen, risks = before.scored.outcome, before.scored.risks
    outcome, groups = seen.positive, seen.patients
    check_outcomes(outcome)
    rows_per_patient = 1.0 if groups is None else len(groups) / (groups.max() + 1)
    fitted_slope = False
    # A model without curves picks each patient's rule by its threshold, so risks move with it.
    for _ in range(1 if model.curves() else ROUNDS):
        if recalibrate:
            slope = usable_slope(outcome, calibration(outcome, risks, groups).slope)
            line = fit_recalibration(outcome, risks, slope, rows_per_patient)
            model, fitted_slope = recalibrated(model, line), fitted_slope or slope is not None
        if sensitivity:
            threshold = threshold_for(model.risks(cells[outcome]), sensitivity)
        model = model.with_threshold(threshold or model.decision_threshold)
        risks = model.risks(cells)
    baselines = ({BEFORE: before.scored.risks} if recalibrate else {}) | before.baselines
    after = replace(before, scored=replace(before.scored, risks=risks), baselines=baselines)
    return Revised(model, after, fitted_slope)
