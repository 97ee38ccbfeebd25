"""A group whose outcomes were lost, invented or inverted, judged by the other groups' model.

A ridge regression on the other groups gives each row a risk p. For the group on trial,

    honest:    logit P(y = 1) = slope × logit p + offset,   offset ~ N(0, τ²)
    accident:  P(y = 1) = (1 − a) p + b (1 − p)

where a is the share of outcomes that was lost, and b the share invented. The scatter τ is learnt
from the other groups, as in a funnel plot of hospitals. The Bayes factor averages over them all.

With follow-up, a row's events are a Poisson count over its exposure, and the log of the cumulative
hazard stands for the logit. So a group that was followed only briefly expects few events.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, log_softmax, logsumexp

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
SLOPES, OFFSETS = np.array([0.7, 0.85, 1, 1.2]), np.linspace(-4, 4, 161)
# Before the other groups are seen, τ is log-normal: about 0.2, and seldom over 0.7.
SCATTERS = np.geomspace(0.1, 2, 14)
SCATTER_PRIOR = log_softmax(-np.square(np.log(SCATTERS / 0.2) / 0.6) / 2)
DRAWS = 400  # of accidents, which give a Bayes factor's chance to about a fifth of itself
SHARES = np.append(np.linspace(0.4, 0.98, 24), 0.999)  # of the labels that an accident touches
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
        factors = evidence.bayes_factors(counts[None], evidence.offset_prior)[0]
        factor, parts = float(logsumexp(factors)), grouping.comparisons
        if factor < math.log(parts) or evidence.chance(factor, counts) > FALSE_ALARMS / parts:
            return
        yield _accident(table, part, list(KINDS)[factors.argmax()], evidence)


class _Evidence:
    """Likelihoods under a ridge regression that is fitted on some of the rows.

    A part is summed up in counts, (2 × BINS,): each bin's exposure, and then each bin's events. A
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
        self.table, self.grouping, self.random = table, grouping, random
        self.censored = table.cohort.outcome.follow_up is not None
        events, exposures = table.cohort.outcome.positive, table.exposures
        enough = enough_rows(events[among], FITTED_ROWS, FITTED_CASES)
        fitted = some_rows(np.flatnonzero(among), enough, random)
        centre = math.log(events[among].sum() / exposures[among].sum())
        # A prior under which all the columns together move the log odds by about 2.
        prior = Ridge(np.append(np.full(rows.shape[1], 1 + rows.shape[1] / 4), 1e-6))
        start = np.append(np.zeros(rows.shape[1]), centre)
        # This estimates log(events / exposure), which is the log odds or the log hazard.
        sizes = (events + exposures)[fitted]
        loss = LogLoss(events[fitted] / np.maximum(sizes, 1), sizes)
        found = newton(rows[fitted], loss, prior, start, tolerance=0.1)
        beyond = np.clip(scores_of(rows, found.coefficients) - centre, -SUREST, SUREST)
        self.scores = beyond
        self.bins = np.rint((beyond / SUREST + 1) / 2 * (BINS - 1)).astype(int)
        grid = np.linspace(-SUREST, SUREST, BINS)

        if self.censored:
            self.expected = exposures * np.exp(centre + beyond)
            risks = -np.expm1(-np.exp(centre + grid).clip(max=20))
        else:
            self.expected, risks = expit(centre + beyond), expit(centre + grid)
        lost, invented = np.array(list(KINDS.values())).T[:, :, None, None] * SHARES[:, None]
        wrong = risks * (1 - lost) + (1 - risks) * invented
        self.wrong = self._hypothesis(
            np.log(-np.log1p(-wrong) if self.censored else wrong / (1 - wrong))
        )
        self.honest = self._hypothesis(centre + SLOPES[:, None, None] * grid + OFFSETS[:, None])
        self.model = self._hypothesis(centre + grid)
        self.by_group = self._counts(among, grouping.codes, len(grouping.names))

    def counts(self, rows: Bools) -> Floats:
        return np.asarray(self._counts(rows, np.zeros(len(rows), int), 1)[0])

    def likeliest(self) -> Part:
        """A wrong part draws this fit towards itself, so the scatter is not learnt here."""
        prior = logsumexp(_normal(SCATTERS) + SCATTER_PRIOR[:, None], axis=0)
        if not isinstance(self.grouping, Timeline):
            factors = logsumexp(self.bayes_factors(self.by_group, prior), axis=1)
            return self.grouping.around(int(factors.argmax()), self.expected)
        ratios = self.wrong[:, [len(SHARES) // 4, -2]].reshape(-1, 2, BINS) - self.model.reshape(
            2, -1
        )
        table = self.table
        by_row = ratios[:, 0, self.bins] * table.exposures
        by_row += ratios[:, 1, self.bins] * table.cohort.outcome.positive
        runs = [self.grouping.best(np.where(table.kept, ratio, -1)) for ratio in by_row]
        counts = np.array([self.counts(run.rows & table.kept) for run in runs])
        return runs[logsumexp(self.bayes_factors(counts, prior), axis=1).argmax()]

    def bayes_factors(self, counts: Floats, offset_prior: Floats) -> Floats:
        """Return the log of each accident's share of the factor against honesty, (n_parts, 3)."""
        honest = logsumexp(self._by_offset(counts) + offset_prior[:, None], axis=0)
        return np.asarray((self._by_kind(counts) - honest).T)

    def chance(self, factor: float, counts: Floats) -> float:
        """Return the chance that honest patients with these risks reach this log Bayes factor.

        It is the mean of 1 / factor over simulated accidents, where those that fall short count 0.
        """
        kinds = self.random.integers(len(KINDS), size=DRAWS)
        shares = self.random.choice(len(SHARES), DRAWS, p=np.exp(SHARE_PRIOR))
        rates = np.exp(self.wrong[kinds, shares, BINS:])
        if self.censored:
            events = self.random.poisson(rates * counts[:BINS])
            exposures = np.broadcast_to(counts[:BINS], events.shape)
        else:
            patients = (counts[:BINS] + counts[BINS:]).astype(int)
            events = self.random.binomial(patients, rates)
            exposures = patients - events
        drawn = logsumexp(self.bayes_factors(np.hstack([exposures, events]), self.offset_prior), 1)
        return float(np.exp(-np.append(drawn[drawn >= factor], factor)).sum() / (DRAWS + 1))

    @cached_property
    def offset_prior(self) -> Floats:
        """The log density of one more honest group's offset, if a group or two may be wrong.

        The fitted intercept is itself uncertain. That widens the result, and the likelihood of τ
        is the restricted one (REML), so that one group alone says nothing about it.
        """
        counts = self.by_group
        exposures, events = counts[:, :BINS].sum(axis=1), counts[:, BINS:].sum(axis=1)
        rate = events.sum() / exposures.sum()
        information = (exposures + events) * rate / (1 + rate) ** (1 if self.censored else 2)
        shares = information / information.sum()
        intercept_variances = np.square(SCATTERS) * (shares @ shares) + 1 / information.sum()
        honest = logsumexp(self._by_offset(counts) + _normal(SCATTERS)[:, :, None], axis=1)
        others = np.count_nonzero(information)
        wrong = logsumexp(self._by_kind(counts), axis=0) - math.log(10 * others)
        fits = np.logaddexp(honest, wrong).sum(axis=1) + np.log(intercept_variances) / 2
        posterior = log_softmax(fits + SCATTER_PRIOR)
        widths = np.sqrt(np.square(SCATTERS) + intercept_variances)
        return np.asarray(logsumexp(_normal(widths) + posterior[:, None], axis=0))

    def _by_offset(self, counts: Floats) -> Floats:
        return np.asarray(logsumexp(self.honest @ counts.T, axis=0) - math.log(len(SLOPES)))

    def _by_kind(self, counts: Floats) -> Floats:
        by_share = self.wrong @ counts.T + SHARE_PRIOR[:, None]
        return np.asarray(logsumexp(by_share, axis=1) - math.log(len(KINDS)))

    def _hypothesis(self, scores: Floats) -> Floats:
        """scores: (..., BINS), log odds or log hazards."""
        halves = [-np.exp(scores), scores] if self.censored else log_expit([-scores, scores])
        return np.concatenate(halves, axis=-1)

    def _counts(self, rows: Bools, codes: Ints, n_groups: int) -> Floats:
        places, table = (codes * BINS + self.bins)[rows], self.table
        return np.hstack(
            [
                np.bincount(places, amounts[rows], n_groups * BINS).reshape(n_groups, BINS)
                for amounts in (table.exposures, table.cohort.outcome.positive)
            ]
        )


def _normal(widths: Floats) -> Floats:
    """Return the log chance of each of `OFFSETS`, (n_widths, n_offsets)."""
    return np.asarray(log_softmax(-np.square(OFFSETS / widths[:, None]) / 2, axis=1))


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


def _accident(table: Table, part: Part, code: str, evidence: _Evidence) -> Accident:
    cohort, inside, others = table.cohort, part.rows & table.kept, ~part.rows & table.kept
    thirds = np.quantile(evidence.scores[table.kept], [1 / 3, 2 / 3]).searchsorted(evidence.scores)

    def rates(rows: Bools) -> Floats:
        sizes = np.bincount(thirds[rows], minlength=3)
        cases = np.bincount(thirds[rows], cohort.outcome.positive[rows], 3)
        if evidence.censored:
            hazards = cases / np.maximum(np.bincount(thirds[rows], table.exposures[rows], 3), 1e-9)
            cases = -np.expm1(-hazards) * sizes
        return cases / np.where(sizes < LEAST_GROUP, np.nan, sizes)

    picture = paired_bars(
        f"Share with the outcome {cohort.positive_label}",
        "Risk by the patients' values",
        ("lowest third", "middle third", "highest third"),
        part,
        rates(inside),
        rates(others),
    )
    expected = min(evidence.expected[inside].sum(), inside.sum())
    message = say(
        "{opening}, {cases} of {rows} have the outcome '{label}', where like patients of {others} "
        "would give about {expected:,.0f}. {cause}",
        opening=part.opening,
        cases=counted(int(cohort.outcome.positive[inside].sum())),
        rows=count(inside),
        label=cohort.positive_label,
        others=part.others,
        expected=expected,
        cause=CAUSES[code],
    )
    finding = Finding(
        code, cohort.target, part.name, int(inside.sum()), message, picture, ROWS_LEFT_OUT
    )
    return Accident(finding, inside, None)
