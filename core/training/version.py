"""A model with all that was measured of it: what a job stores, and an estimator holds."""

from dataclasses import dataclass, field, replace

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.characteristics import Stratum, TrainingTable, describe_table
from refclass.core.data.cohort import Cohort
from refclass.core.drift.bins import Bins, bins_without_rows, learn_bins
from refclass.core.explain.chart import LINES, Chart
from refclass.core.explain.model import Model
from refclass.core.explain.recalibrated import line_of
from refclass.core.explain.subgroups import Subgroup
from refclass.core.metrics.held_out import HeldOut
from refclass.core.screening.findings import Findings
from refclass.core.training.charts import POINTS_CHART, distil, quick_risks
from refclass.core.training.description import Description
from refclass.core.training.seen_rows import row_hashes


@dataclass(frozen=True)
class Version:
    """A part is None where the release that trained the model did not keep it."""

    model: Model
    description: Description
    bins: Bins
    trained: Description | None = None
    """For a revised version, the description of the one that was trained."""
    held_out: HeldOut | None = None
    strata: tuple[Stratum, ...] = ()
    """Of the held-out rows."""
    table: TrainingTable | None = None
    findings: Findings | None = None
    chart: Chart | None = None
    subgroups: tuple[Subgroup, ...] | None = None
    """None for a robust model."""
    seen_rows: dict[str, np.ndarray] = field(default_factory=dict)
    """The hashes of the rows that it was `trained` on, and of those that it was `revised` on."""

    @classmethod
    def from_model(cls, model: Model, description: Description) -> "Version":
        """Return a version with the parts that can be worked out from the rows of its model."""
        if (rows := model.training_rows()) is None:
            bins = bins_without_rows(model.features, description.card.performance.rows, model.risks)
            return cls(model, description, bins)
        cohort = Cohort(model.features, *rows, model.negative_label, model.positive_label)
        made = cls.from_table(model, description, cohort, cohort, None)
        return replace(made, chart=distil(model, cohort, LINES))

    @classmethod
    def from_table(
        cls,
        model: Model,
        description: Description,
        given: Cohort,
        mended: Cohort,
        without_outcome: int | None,
    ) -> "Version":
        """given: the training table as it came. mended: after the remedy. Both as the model reads.

        New patients are compared with the mended table, or a clean feed would seem to have drifted.
        """
        rows = np.flatnonzero(mended.outcome.weights)
        usual = mended.take(rows)
        _refill(usual.cells, ~np.isnan(given.cells)[rows])
        return cls(
            model,
            description,
            learn_bins(model.features, usual.cells, quick_risks(model), usual.outcome.n_patients),
            table=describe_table(given.take(given.outcome.weights > 0), without_outcome),
            seen_rows={"trained": row_hashes(model.features, given.cells, given.outcome)},
        )

    @property
    def as_trained(self) -> Description:
        return self.trained or self.description

    def baseline_risks(self, cells: Floats) -> dict[str, Floats]:
        """A population's rate moves the baselines with the model, as it does on the card."""
        risks, revision = self.model.baseline_risks(cells), self.description.card.revision
        if self.description.options.get("outcome_rate") or (revision and revision.outcome_rate):
            risks = {name: line_of(self.model).apply(own) for name, own in risks.items()}
        charted = {POINTS_CHART: self.chart.risks(self.model.features, cells)} if self.chart else {}
        return risks | charted


def _refill(cells: Floats, measured: Bools) -> None:
    """Give each cell that the remedy blanked another row's value, so blanks keep their share."""
    random = np.random.default_rng(0)
    for own, before in zip(cells.T, measured.T, strict=True):
        known, lost = own[~np.isnan(own)], np.isnan(own) & before
        if len(known):
            own[lost] = random.choice(known, lost.sum())
