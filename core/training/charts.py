"""The points chart's part in training and revision. Its figures are a baseline on the card."""

from collections.abc import Callable
from dataclasses import replace

from refclass.core.additive.recalibration import Recalibration
from refclass.core.data.arrays import Floats
from refclass.core.data.cohort import Cohort
from refclass.core.explain.chart import Chart, learn_chart
from refclass.core.explain.model import Model
from refclass.core.metrics.card import Card

POINTS_CHART = "points_chart"


def quick_risks(model: Model) -> Callable[[Floats], Floats]:
    """A model that searches for each patient's risk is stood in for by its logistic baseline."""
    if model.curves() is not None or model.whole_rule() is not None:
        return model.risks
    return lambda cells: model.baseline_risks(cells)["logistic_regression"]


def distil(model: Model, cohort: Cohort, most_lines: int) -> Chart:
    """Return the model's chart, from the rows that have weight."""
    cohort = cohort.read_by(model.features)
    return learn_chart(cohort, quick_risks(model)(cohort.cells), most_lines, model.curves())


def measured(chart: Chart, card: Card) -> Chart:
    """Return the chart with the figures that the card has of it."""
    figures = (one.performance for one in card.baselines if one.name == POINTS_CHART)
    return replace(chart, performance=next(figures, None))


def shifted_chart(chart: Chart, line: Recalibration) -> Chart:
    """Return the chart with its risks, and its totals' observed rates, moved by a line."""

    def moved(share: float) -> float:
        return float(line.apply(share))

    totals = (replace(t, risk=moved(t.risk), rate=t.rate and moved(t.rate)) for t in chart.totals)
    return replace(chart, totals=tuple(totals))
