"""A group whose outcomes were lost, invented or inverted, judged by the other groups' model."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, log_softmax, logit, logsumexp

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.sampling import enough_rows, some_rows
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton, scores_of
from refclass.core.notices import counted, say
from refclass.core.screening.accidents.table import (
    FALSE_ALARMS,
    Accident,
    Table,
    count,
    paired_bars,
)
from refclass.core.screening.findings import ROWS_LEFT_OUT, Finding
from refclass.core.screening.grouping import LEAST_GROUP, Grouping, Part, Timeline

FITTED_ROWS, FITTED_CASES = 3000, 300
SUREST = 3.5  # log odds from the table's own, so that no one patient condemns a group
BINS = 29  # of risk; counts in them make each further hypothesis all but free
# An honest group's log odds are the model's, times one of these slopes, plus a normal offset.
SLOPES, OFFSETS, LEAST_SCATTER = np.array([0.6, 0.8, 1, 1.2]), np.linspace(-4, 4, 161), 0.4
SCATTERS = LEAST_SCATTER * 1.1 ** np.arange(18)
DRAWS = 400  # of accidents, which give a Bayes factor's chance to about a fifth of itself
SHARES = np.append(np.linspace(0.3, 0.98, 24), 0.999)  # of the labels that an accident touches
SHARE_PRIOR = np.log(np.append(np.full(24, 0.5 / 24), 0.5))
# Whether an accident changes positive labels, and negative ones.
KINDS = {"outcomes_lost": (1, 0), "outcomes_invented": (0, 1), "outcomes_inverted": (1, 1)}
CAUSES = {
    "outcomes_lost": "Outcomes may have been lost, or never entered.",
    "outcomes_invented": "The outcome may have been entered for patients who did not have it.",
    "outcomes_inverted": "The rows at least risk have it too often, and those at most risk too "
    "seldom, so the labels may be inverted.",
}


def wrong_labels(
    table: Table, grouping: Grouping, random: np.random.Generator
) -> Iterator[Accident]:
    """Try the likeliest part, then the next, until one is not convicted."""
    outcome, rows = table.cohort.outcome.positive, _scores(table, grouping)
    while _both_outcomes(outcome[table.kept]):
        part = _Evidence(table, grouping, rows, table.kept, random).likeliest()
        inside, others = part.rows & table.kept, ~part.rows & table.kept
        # Of two groups that disagree, the larger is believed, unless it has only one label.
        outnumbers = inside.sum() > others.sum() and np.ptp(1 * outcome[inside])
        if inside.sum() < LEAST_GROUP or outnumbers or not _both_outcomes(outcome[others]):
            return
        evidence = _Evidence(table, grouping, rows, others, random)
        counts = evidence.counts(inside)
        factors = evidence.bayes_factors(counts[None])[0]
        factor, parts = float(logsumexp(factors)), grouping.comparisons
        if factor < math.log(parts) or evidence.chance(factor, counts) > FALSE_ALARMS / parts:
            return
        yield _accident(table, part, list(KINDS)[factors.argmax()], evidence.risks)


class _Evidence:
    """Likelihoods under a ridge regression that is fitted on some of the rows."""

    def __init__(
        self,
        table: Table,
        grouping: Grouping,
        rows: Floats,
        among: Bools,
        random: np.random.Generator,
    ) -> None:
        self.table, self.grouping, self.random = table, grouping, random
        outcome = table.cohort.outcome.positive
        enough = enough_rows(outcome[among], FITTED_ROWS, FITTED_CASES)
        fitted = some_rows(np.flatnonzero(among), enough, random)
        centre = float(logit(outcome[among].mean()))
        # A prior under which all the columns together move the log odds by about 2.
        prior = Ridge(np.append(np.full(rows.shape[1], 1 + rows.shape[1] / 4), 1e-6))
        start = np.append(np.zeros(rows.shape[1]), centre)
        found = newton(rows[fitted], LogLoss(outcome[fitted]), prior, start, tolerance=0.1)
        beyond = np.clip(scores_of(rows, found.coefficients) - centre, -SUREST, SUREST)
        self.risks = expit(centre + beyond)
        bins = np.rint((beyond / SUREST + 1) / 2 * (BINS - 1)).astype(int)
        self.cells = bins + BINS * outcome
        grid = np.linspace(-SUREST, SUREST, BINS)

        honest = centre + SLOPES[:, None, None] * grid + OFFSETS[:, None]
        self.honest = log_expit(np.concatenate([-honest, honest], axis=-1))
        lost, invented = np.array(list(KINDS.values())).T[:, :, None, None] * SHARES[:, None]
        wrong = expit(centre + grid) * (1 - lost) + expit(-centre - grid) * invented
        self.wrong = np.log(np.concatenate([1 - wrong, wrong], axis=-1))
        self.model = log_expit(np.append(-centre - grid, centre + grid))
        self.by_group = self._counts_by_group(among)

    def counts(self, rows: Bools) -> Ints:
        return np.bincount(self.cells[rows], minlength=2 * BINS)

    def likeliest(self) -> Part:
        """A wrong part draws this fit towards itself, which would inflate the scatter."""
        if not isinstance(self.grouping, Timeline):
            factors = logsumexp(self.bayes_factors(self.by_group, LEAST_SCATTER), axis=1)
            return self.grouping.around(int(factors.argmax()), self.risks)
        ratios = self.wrong[:, [len(SHARES) // 3, -2]].reshape(-1, 2 * BINS) - self.model
        kept = self.table.kept
        runs = [self.grouping.best(np.where(kept, ratio[self.cells], -1)) for ratio in ratios]
        counts = np.array([self.counts(run.rows & kept) for run in runs])
        return runs[logsumexp(self.bayes_factors(counts, LEAST_SCATTER), axis=1).argmax()]

    def bayes_factors(self, counts: Ints, scatter: float | None = None) -> Floats:
        """Return the log of each accident's share of the factor against honesty, (n_parts, 3)."""
        prior = _offset_prior(scatter or self._scatter) - math.log(len(SLOPES))
        honest = logsumexp(self.honest @ counts.T + prior[:, None], axis=(0, 1))
        wrong = logsumexp(self.wrong @ counts.T + SHARE_PRIOR[:, None], axis=1)
        return np.asarray((wrong - honest).T - math.log(len(KINDS)))

    def chance(self, factor: float, counts: Ints) -> float:
        """Return the chance that honest patients with these risks reach this log Bayes factor.

        It is the mean of 1 / factor over simulated accidents, where those that fall short count 0.
        """
        patients = counts[:BINS] + counts[BINS:]
        kinds = self.random.integers(len(KINDS), size=DRAWS)
        shares = self.random.choice(len(SHARES), DRAWS, p=np.exp(SHARE_PRIOR))
        cases = self.random.binomial(patients, np.exp(self.wrong[kinds, shares, BINS:]))
        drawn = logsumexp(self.bayes_factors(np.hstack([patients - cases, cases])), axis=1)
        return float(np.exp(-np.append(drawn[drawn >= factor], factor)).sum() / (DRAWS + 1))

    @cached_property
    def _scatter(self) -> float:
        """The likeliest standard deviation of honest offsets, if a group or two may be wrong."""
        counts = self.by_group[self.by_group.sum(axis=1) >= LEAST_GROUP]
        if len(counts) < 3:
            return LEAST_SCATTER
        by_offset = logsumexp(self.honest @ counts.T, axis=0, b=1 / len(SLOPES))
        priors = np.array([_offset_prior(scatter) for scatter in SCATTERS])
        honest = logsumexp(by_offset + priors[:, :, None], axis=1)
        wrong = logsumexp(self.wrong @ counts.T + SHARE_PRIOR[:, None], axis=(0, 1))
        either = np.logaddexp(honest, wrong - math.log(len(KINDS) * len(counts)))
        return float(SCATTERS[either.sum(axis=1).argmax()])

    def _counts_by_group(self, among: Bools) -> Ints:
        shape = len(self.grouping.names), 2 * BINS
        places = (self.grouping.codes * shape[1] + self.cells)[among]
        return np.bincount(places, minlength=math.prod(shape)).reshape(shape)


def _offset_prior(scatter: float) -> Floats:
    return np.asarray(log_softmax(-np.square(OFFSETS / scatter) / 2))


def _scores(table: Table, grouping: Grouping) -> Floats:
    """Return the features, standardised with their tails cut. A blank is an average value."""
    features = table.cohort.features.features
    scores = np.zeros((len(table.cells), len(features)), np.float32, order="F")
    for feature, score in zip(features, scores.T, strict=True):
        values, ordered = table.cells[:, feature.column], table.ordered(feature.column)
        if feature.kind == "missing" or not len(ordered):
            continue
        low, high = ordered[[len(ordered) // 50, -1 - len(ordered) // 50]]
        known = ~np.isnan(values)
        if feature.kind == "level":
            shares = 1.0 * (values[known] == feature.level)
        else:
            shares = (np.clip(values[known], low, high) - low) / ((high - low) or 1)
        few = np.count_nonzero(np.diff(ordered)) < len(grouping.names)
        if not (few and _names_groups(shares, grouping.codes[known])):
            score[known] = (shares - shares.mean()) / max(shares.std(), 0.15)
    return scores


def _names_groups(values: Floats, codes: Ints) -> bool:
    """A feature that is constant in each group would explain any group's labels away."""
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return bool(np.abs(values - means[codes]).max() <= 1e-9)


def _both_outcomes(outcome: Bools) -> bool:
    return bool(min(outcome.sum(), (~outcome).sum()) >= LEAST_GROUP)


def _accident(table: Table, part: Part, code: str, risks: Floats) -> Accident:
    cohort, inside, others = table.cohort, part.rows & table.kept, ~part.rows & table.kept
    thirds = np.quantile(risks[table.kept], [1 / 3, 2 / 3]).searchsorted(risks)

    def rates(rows: Bools) -> Floats:
        sizes = np.bincount(thirds[rows], minlength=3)
        cases = np.bincount(thirds[rows], cohort.outcome.positive[rows], 3)
        return cases / np.where(sizes < LEAST_GROUP, np.nan, sizes)

    picture = paired_bars(
        f"Share with the outcome {cohort.positive_label}",
        "Risk by the patients' values",
        ("lowest third", "middle third", "highest third"),
        part,
        rates(inside),
        rates(others),
    )
    message = say(
        "{opening}, {cases} of {rows} have the outcome '{label}', where like patients of {others} "
        "would give about {expected:,.0f}. {cause}",
        opening=part.opening,
        cases=counted(int(cohort.outcome.positive[inside].sum())),
        rows=count(inside),
        label=cohort.positive_label,
        others=part.others,
        expected=risks[inside].sum(),
        cause=CAUSES[code],
    )
    finding = Finding(
        code, cohort.target, part.name, int(inside.sum()), message, picture, ROWS_LEFT_OUT
    )
    return Accident(finding, inside, None)
