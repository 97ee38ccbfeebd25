"""From rows to a risk: the curves, averaged with the blend of broad rules, and sub-populations."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from refclass.core.additive.basis import Basis, Family, learn_basis, slot_totals
from refclass.core.additive.blanks import COPULA_ROWS, blank_limit, learn_blanks
from refclass.core.additive.blend import Blend, learn_blend
from refclass.core.additive.evidence import fit_by_evidence
from refclass.core.additive.grid import learn_grid
from refclass.core.additive.local_search import MOST_SUBPOPULATIONS, find_subpopulations
from refclass.core.additive.risk import Additive, Risk
from refclass.core.additive.sample import SAMPLE_ROWS, draw_rows, sample_of
from refclass.core.additive.survival import fit_follow_up
from refclass.core.additive.timing import latest_horizon
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Outcome
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.linear.logistic import LogLoss
from refclass.core.linear.scaling import learn_scaling

MOST_CELLS = 2_500_000  # rows × columns that are fitted; beyond it, the curves hardly move
LEAST_ROWS = 10_000  # however wide the table
BLEND_ROWS = 2048  # with more, the blend has next to no share
CASES_A_COLUMN = 5  # with so few of the rarer outcome, the blend has half of its greatest share
MOST_BLEND = 0.5


def learn_risk(
    cohort: Cohort, sparsity: int, seed: int, most_subpopulations: int = MOST_SUBPOPULATIONS
) -> Risk:
    """Learn from the rows that have weight."""
    features, cells = cohort.features, cohort.cells
    outcome, weights = cohort.outcome.positive, cohort.outcome.weights
    random = np.random.default_rng(seed)
    additive = _learn_curves(cohort, sparsity, random)
    rows, shares = draw_rows(outcome, weights, SAMPLE_ROWS, random)
    scaling = learn_scaling(features.values(cells[rows]), shares)
    typical = cells[random.permutation(np.flatnonzero(weights))[:COPULA_ROWS]]
    points = additive.basis.grid.locate(typical).values_of(additive.points)
    limit = blank_limit(np.isnan(cells)[weights > 0])
    blanks = replace(learn_blanks(typical, points, random), limit=limit)
    risk = Risk(features, additive, blanks, scaling, ())
    if not most_subpopulations or additive.timing:  # a local rule would hold at one time only
        return risk
    sample = sample_of(features, scaling, cells[rows], outcome[rows], shares)
    usable = [index for index in sample.varied.tolist() if _may_be_local(cohort, index)]
    risks = expit(risk.log_odds(cells[rows]))
    found = find_subpopulations(sample, np.array(usable, int), risks, sparsity, most_subpopulations)
    return replace(risk, subpopulations=found)


def _may_be_local(cohort: Cohort, index: int) -> bool:
    """A declared direction must hold everywhere, and an answer may not name a rare level."""
    feature = cohort.features.features[index]
    if feature.kind == "level":
        rows = cohort.cells[:, feature.column] == feature.level
        return cohort.outcome.take(rows).n_patients >= LEAST_PATIENTS
    return feature.kind == "number" and not cohort.features.column_of(index).direction


def _learn_curves(cohort: Cohort, sparsity: int, random: np.random.Generator) -> Additive:
    """Return (1 − share) × the fit by evidence + share × the blend, with k = `CASES_A_COLUMN`:

    share = `MOST_BLEND` × k × columns / (k × columns + rows with the rarer outcome)
    """
    rows, kept = _case_control(cohort.outcome, cohort.cells.shape[1], random)
    features, (cells, outcome) = cohort.features, _merged(cohort, rows)
    population = outcome.weights / kept[outcome.positive.astype(int)]
    grid = learn_grid(features, cells, population)
    located = grid.locate(cells)
    counts = slot_totals(grid, located, population)
    cases = slot_totals(grid, located, population * outcome.positive)
    basis = learn_basis(features, grid, counts, cases)
    design = basis.design(located)
    directed = np.array([column.direction is not None for column in features.columns])
    bounded = directed[basis.columns] & (basis.families != Family.MISSING_INDICATOR)

    if outcome.follow_up is None:
        loss, timing = LogLoss(outcome.positive, outcome.weights), None
        start = np.append(np.zeros(design.shape[1]), loss.best_constant())
        fitted = fit_by_evidence(design, basis, loss, bounded, start)
        oversampling = math.log(kept[1] / kept[0])
    else:  # sampling by outcome moves more than the intercept here, so weights undo it
        outcome = outcome.with_weights(population * sampling_efficiency(outcome, population))
        latest, oversampling = latest_horizon(cohort.outcome), 0.0
        fitted, loss, timing = fit_follow_up(design, basis, outcome, bounded, latest)

    blend, straight = Blend(fitted.coefficients, fitted.coefficients), _straight(features, basis)
    if len(straight):
        some = random.permutation(len(outcome))[:BLEND_ROWS]
        few = LogLoss(loss.targets[some], outcome.weights[some])
        found = learn_blend(design[np.ix_(some, straight)], few, sparsity)
        blend, places = Blend(*np.zeros((2, design.shape[1] + 1))), np.append(straight, -1)
        blend.coefficients[places], blend.best_rule[places] = found.coefficients, found.best_rule
        blend.coefficients[:-1][bounded] = blend.coefficients[:-1][bounded].clip(0)
    scarcity = CASES_A_COLUMN * len(features.columns)
    rarer = min(outcome.weights @ loss.targets, outcome.weights @ (1 - loss.targets))
    share = MOST_BLEND * scarcity / (scarcity + rarer)
    averaged = (1 - share) * fitted.coefficients + share * blend.coefficients
    moved = averaged[-1] - fitted.coefficients[-1]
    return Additive(
        basis=basis,
        baseline=float(averaged[-1]) - oversampling,
        points=basis.combine(averaged[:-1]),
        covariance=fitted.covariance.astype(np.float32),
        counts=counts,
        rival_baseline=float(blend.best_rule[-1]) - oversampling,
        rival_points=basis.combine(blend.best_rule[:-1]),
        timing=timing and replace(timing, levels=timing.levels + moved),
    )


def _straight(features: FeatureMap, basis: Basis) -> Ints:
    """Return the functions that broad rules use: each level, and each number's first line."""
    levels = np.array([column.type == "category" for column in features.columns])[basis.columns]
    first = np.diff(basis.columns, prepend=-1) != 0
    return np.flatnonzero((basis.families == Family.LINEAR) & (levels | first))


def _case_control(
    outcome: Outcome, n_columns: int, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return the rows to fit, and the share of each outcome's that they are, (2,).

    Sampling by outcome moves only a logistic model's intercept, so each gets half the room
    (Prentice and Pyke, 1979).
    """
    room = max(MOST_CELLS // n_columns, LEAST_ROWS)
    counted = outcome.weights > 0
    sides = [np.flatnonzero((outcome.positive == side) & counted) for side in (False, True)]
    drawn = [
        own
        if len(own) <= (most := room - min(len(other), room // 2))
        else random.choice(own, most, replace=False)
        for own, other in (sides, sides[::-1])
    ]
    kept = [len(some) / len(own) if len(own) else 1 for some, own in zip(drawn, sides, strict=True)]
    return np.concatenate(drawn), np.array(kept)


def sampling_efficiency(sample: Outcome, population: Floats) -> float:
    """Return the variance of the log odds from the whole table, over that from its sample.

    Each is 1 / cases + 1 / controls (Woolf, 1955).
    """
    whole, drawn = (np.bincount(sample.positive, w, 2) + 0.5 for w in (population, sample.weights))
    return float((1 / whole).sum() / (1 / drawn).sum())


def _merged(cohort: Cohort, rows: Ints) -> tuple[Floats, Outcome]:
    """Sort some rows and merge equal ones, so that neither order nor repetition changes a bit."""
    cells, outcome = cohort.cells[rows], cohort.outcome.with_patients(None).take(rows)
    seen = () if outcome.follow_up is None else (outcome.follow_up.times, outcome.follow_up.ends)
    keys = np.column_stack([outcome.positive, *seen, cells[:, cohort.features.by_name]])
    # As big-endian bytes with the sign flipped, rows sort as their numbers do, and far faster.
    bits = np.ascontiguousarray(np.where(np.isnan(keys), np.inf, keys + 0.0)).view(np.int64)
    ordered = (bits ^ (bits >> 63 | np.iinfo(np.int64).min)).astype(">i8")
    texts = ordered.view(f"V{ordered[0].nbytes}")[:, 0]
    _, firsts, codes = np.unique(texts, return_index=True, return_inverse=True)
    weights = np.bincount(codes, outcome.weights).astype(float)
    return cells[firsts], outcome.take(firsts).with_weights(weights)
