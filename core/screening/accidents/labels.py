"""A group whose outcomes were lost, invented or inverted, judged by the other groups' model.

A ridge regression on the other groups gives each row a risk p. For the group on trial,

    honest:    logit P(y = 1) = slope × logit p + offset,   offset ~ N(0, τ²)
    accident:  P(y = 1) = (1 − a) p + b (1 − p)

where a is the share of outcomes that was lost, and b the share invented. τ is the standard
deviation between sites, learnt from the others as in a funnel plot of hospitals (Spiegelhalter,
2005). The Bayes factor averages over them all.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, log_expit, log_softmax, logit, logsumexp

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.sampling import enough_rows, some_rows
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton, scores_of
from refclass.core.notices import counted, say
from refclass.core.screening.accidents.table import Accident, Table, paired_bars
from refclass.core.screening.findings import ROWS_LEFT_OUT, Finding
from refclass.core.screening.grouping import LEAST_GROUP, Grouping, Part, Timeline

LEAST_FACTOR = 4  # times the number of groups: about 1% of honest tables have such a group
SUREST = 3.5  # log odds from the table's own, so that no one patient condemns a group
BINS = 29  # of risk; counts in them make each further hypothesis all but free
SLOPES, OFFSETS = np.array([0.7, 0.85, 1, 1.2]), np.linspace(-4, 4, 161)
# Before the other groups are seen, τ is log-normal: about 0.2, and seldom over 0.7.
TAUS = np.geomspace(0.1, 2, 14)
TAU_PRIOR = log_softmax(-np.square(np.log(TAUS / 0.2) / 0.6) / 2)
SHARES = np.append(np.linspace(0.4, 0.98, 24), 0.999)  # of the labels that an accident touches
SHARE_PRIOR = np.log(np.append(np.full(24, 0.5 / 24), 0.5))
CHANGES = np.array([[1, 0, 1], [0, 1, 1]])  # whether each of these changes cases, and controls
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
    outcome, rows = table.cohort.outcome.positive, _features(table)
    while _both_outcomes(outcome[table.kept]):
        part = _Evidence(table, grouping, rows, table.kept, random).likeliest()
        inside, others = part.rows & table.kept, ~part.rows & table.kept
        # Of two groups that disagree, the larger is believed, unless it has only one label.
        outnumbers = inside.sum() > others.sum() and np.ptp(1 * outcome[inside])
        if inside.sum() < LEAST_GROUP or outnumbers or not _both_outcomes(outcome[others]):
            return
        evidence = _Evidence(table, grouping, rows, others, random)
        factors = evidence.bayes_factors(evidence.counts(inside, 0), evidence.offset_prior())[:, 0]
        if logsumexp(factors) < math.log(LEAST_FACTOR * grouping.comparisons):
            return
        yield _accident(table, part, list(CAUSES)[factors.argmax()], evidence)


class _Evidence:
    """Likelihoods under a ridge regression that is fitted on some of the rows.

    A part is summed up in counts, (2 × BINS,): each bin's controls, and then each bin's cases. A
    hypothesis is a vector whose product with those is the log likelihood.
    """

    def __init__(
        self,
        table: Table,
        grouping: Grouping,
        rows: Floats,
        among: Bools,
        random: np.random.Generator,
    ) -> None:
        self.table, self.grouping = table, grouping
        cases, sizes = table.cases, table.cases + table.controls
        fitted = some_rows(np.flatnonzero(among), enough_rows(cases[among] > 0, 3000, 300), random)
        centre = math.log(cases[among].sum() / max(table.controls[among].sum(), 0.5))
        # A prior under which all the columns together move the log odds by about 2.
        prior = Ridge(np.append(np.full(rows.shape[1], 1 + rows.shape[1] / 4), 1e-6))
        start = np.append(np.zeros(rows.shape[1]), centre)
        found = newton(rows[fitted], LogLoss(cases[fitted] > 0, sizes[fitted]), prior, start, 0.1)
        beyond = np.clip(scores_of(rows, found.coefficients) - centre, -SUREST, SUREST)
        self.risks = expit(centre + beyond)
        self.bins = np.rint((beyond / SUREST + 1) / 2 * (BINS - 1)).astype(int)
        grid = np.linspace(-SUREST, SUREST, BINS)
        risks, (lost, invented) = expit(centre + grid), CHANGES[:, :, None, None] * SHARES[:, None]
        self.wrong = _hypothesis(logit(risks * (1 - lost) + (1 - risks) * invented))
        self.honest = _hypothesis(centre + SLOPES[:, None, None] * grid + OFFSETS[:, None])
        self.model = _hypothesis(centre + grid)
        self.by_group = self.counts(among, grouping.codes)

    def counts(self, rows: Bools, codes: Ints | int) -> Floats:
        """Return each group's counts, (n_groups, 2 × BINS). codes: each row's group."""
        places, size = codes * BINS + self.bins, (np.max(codes) + 1) * BINS
        amounts = self.table.controls * rows, self.table.cases * rows
        return np.hstack([np.bincount(places, one, size).reshape(-1, BINS) for one in amounts])

    def likeliest(self) -> Part:
        """A wrong part draws this fit towards itself, so τ is not learnt here."""
        table, prior = self.table, logsumexp(_normal(TAUS) + TAU_PRIOR[:, None], axis=0)
        if not isinstance(self.grouping, Timeline):
            factors = logsumexp(self.bayes_factors(self.by_group, prior), axis=0)
            return self.grouping.around(int(factors.argmax()), self.risks)
        ratios = (self.wrong[:, [len(SHARES) // 4, -2]] - self.model).reshape(-1, 2 * BINS)
        by_row = ratios[:, self.bins] * table.controls + ratios[:, BINS + self.bins] * table.cases
        runs = [self.grouping.best(np.where(table.kept, ratio, -1)) for ratio in by_row]
        counts = np.vstack([self.counts(run.rows & table.kept, 0) for run in runs])
        return runs[logsumexp(self.bayes_factors(counts, prior), axis=0).argmax()]

    def bayes_factors(self, counts: Floats, offset_prior: Floats) -> Floats:
        """Return the log of each accident's share of the factor against honesty, (3, n_parts)."""
        honest = logsumexp(self._by_offset(counts) + offset_prior[:, None], axis=0)
        return np.asarray(self._by_kind(counts) - honest)

    def offset_prior(self) -> Floats:
        """Return the log density of one more honest group's offset, if a group may be wrong.

        The fitted intercept is itself uncertain. That widens the result, and the likelihood of τ
        is the restricted one (REML), so that one group alone says nothing about it.
        """
        counts = self.by_group
        rate = counts[:, BINS:].sum() / counts.sum()
        information = counts.sum(axis=1) * rate * (1 - rate)
        shares = information / information.sum()
        intercept_variances = np.square(TAUS) * (shares @ shares) + 1 / information.sum()
        honest = logsumexp(self._by_offset(counts) + _normal(TAUS)[:, :, None], axis=1)
        wrong = logsumexp(self._by_kind(counts), axis=0) - math.log(10 * np.count_nonzero(shares))
        fits = np.logaddexp(honest, wrong).sum(axis=1) + np.log(intercept_variances) / 2
        widths = np.sqrt(np.square(TAUS) + intercept_variances)
        return np.asarray(logsumexp(_normal(widths) + log_softmax(fits + TAU_PRIOR)[:, None], 0))

    def _by_offset(self, counts: Floats) -> Floats:
        return np.asarray(logsumexp(self.honest @ counts.T, axis=0) - math.log(len(SLOPES)))

    def _by_kind(self, counts: Floats) -> Floats:
        by_share = self.wrong @ counts.T + SHARE_PRIOR[:, None]
        return np.asarray(logsumexp(by_share, axis=1) - math.log(len(CAUSES)))


def _hypothesis(log_odds: Floats) -> Floats:
    return np.concatenate(log_expit([-log_odds, log_odds]), axis=-1)


def _normal(widths: Floats) -> Floats:
    """Return the log chance of each of `OFFSETS`, (n_widths, n_offsets)."""
    return np.asarray(log_softmax(-np.square(OFFSETS / widths[:, None]) / 2, axis=1))


def _features(table: Table) -> Floats:
    """Return the features, standardised with their tails cut. A blank is an average value."""
    features = [one for one in table.cohort.features.features if one.kind != "missing"]
    scores = np.zeros((len(table.cells), len(features)), np.float32, order="F")
    for feature, score in zip(features, scores.T, strict=True):
        values, ordered = table.cells[:, feature.column], table.ordered(feature.column)
        # A column that names the groups would explain any group's labels away.
        if not len(ordered) or table.names_groups(values):
            continue
        low, high = ordered[[len(ordered) // 50, -1 - len(ordered) // 50]]
        known = ~np.isnan(values)
        if feature.kind == "level":
            shares = 1.0 * (values[known] == feature.level)
        else:
            shares = (np.clip(values[known], low, high) - low) / ((high - low) or 1)
        score[known] = (shares - shares.mean()) / max(shares.std(), 0.15)
    return scores


def _both_outcomes(outcome: Bools) -> bool:
    return bool(min(outcome.sum(), (~outcome).sum()) >= LEAST_GROUP)


def _accident(table: Table, part: Part, code: str, evidence: _Evidence) -> Accident:
    cohort, inside, risks = table.cohort, part.rows & table.kept, evidence.risks
    thirds = np.quantile(risks[table.kept], [1 / 3, 2 / 3]).searchsorted(risks)

    def rates(rows: Bools) -> Floats:
        amounts = table.cases, table.cases + table.controls
        cases, sizes = (np.bincount(thirds, one * rows, 3) for one in amounts)
        return cases / np.where(sizes < LEAST_GROUP, np.nan, sizes)

    picture = paired_bars(
        f"Share with the outcome {cohort.positive_label}",
        "Risk by the patients' values",
        ("lowest third", "middle third", "highest third"),
        part,
        rates(inside),
        rates(~part.rows & table.kept),
    )
    size = int(inside.sum())
    message = say(
        "{opening}, {cases} of {rows} have the outcome '{label}', where like patients of {others} "
        "would give about {expected:,.0f}. {cause}",
        opening=part.opening,
        cases=counted(int(cohort.outcome.positive[inside].sum())),
        rows=counted(size, "row"),
        label=cohort.positive_label,
        others=part.others,
        expected=risks[inside] @ (table.cases + table.controls)[inside],
        cause=CAUSES[code],
    )
    finding = Finding(code, cohort.target, part.name, size, message, picture, ROWS_LEFT_OUT)
    return Accident(finding, inside, None)
