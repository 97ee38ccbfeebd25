"""The tuned candidate list: rules that suit the whole table, and rules that suit half of it."""

import math
from collections import Counter

import numpy as np

from refclass.core.arrays import Floats, Ints
from refclass.core.personalized.descent import membership, unit
from refclass.core.personalized.lines import blocks_of, lines_through
from refclass.core.personalized.logistic import fit_rules, log_losses, sigmoid
from refclass.core.personalized.rules import Rules
from refclass.core.personalized.sample import Sample

BROAD_RULES = 48
USES_A_TERM = 3  # × sparsity rules may share a feature, or the strongest would be in them all
SCREENED = 3  # times as many are fitted by Newton's method; least squares ranks the rest out
SCREENED_FEATURES = 128  # on a wider table, only this many of the strongest are combined
LINES = 3000  # about 25 for each pair of the local features
LOCAL_FEATURES = 16
LOCAL_SUPPORTS = 16
TILT = 0.8  # to first order, 2 × the normal density at 0: how much a best halfspace sheds
SHARPNESSES = (4, 8, 12, 16, 24)  # of a half's edge, by alternation: a blurred one moves freely
HOME_STEPS = tuple(0.3 / math.hypot(1, step) for step in range(6))
LABEL_NOISE = 0.02  # no row is so surprising that it alone moves a half


def broad_rules(sample: Sample, sparsity: int) -> Rules:
    """Return varied sparse logistic fits with the least log loss on all rows, best first."""
    rules = fit_rules(sample, _promising_supports(sample, sparsity), sample.weights)
    losses = log_losses(rules.margins(sample.columns), sample.outcome) @ sample.weights
    return rules.take(_varied_best(rules.supports, losses))


def local_rules(sample: Sample, lines: Rules, elsewhere: Floats) -> tuple[Rules, Floats]:
    """Return rules that are right in one half of the table, and those halves' unit normals.

    Each rule and its half are a mixture, fitted by expectation and maximisation: inside the half,
    outcomes follow the rule, and outside it the log odds `elsewhere`, (n_rows,). Each line
    gives two rules a start, in opposite halves.
    """
    homes = _away_from_mistakes(lines, sample)
    if not len(lines):
        return lines, homes
    supports = np.vstack([lines.supports, lines.supports])
    halves = membership(np.vstack([homes, -homes]), sample)
    rules = fit_rules(sample, supports, halves * sample.weights)
    homes = _away_from_mistakes(rules, sample)
    for alternation, sharpness in enumerate(SHARPNESSES):
        evidence = _chances(rules.margins(sample.columns), sample) / _chances(elsewhere, sample)
        for size in HOME_STEPS:
            placed = sigmoid(sharpness * homes @ sample.columns)
            belongs = placed * evidence / (placed * evidence + (1 - placed))
            pulls = ((belongs - placed) * sample.weights) @ sample.rows
            pulls -= np.vecdot(pulls, homes)[:, None] * homes
            homes = unit(homes + size / math.sqrt(1 + alternation) * unit(pulls))
        rules = fit_rules(sample, supports, belongs * sample.weights)
    return rules, homes


def mistakes(rules: Rules, sample: Sample) -> Floats:
    """Return each row's weight where a rule gets it wrong and 0 elsewhere, (n_rules, n_rows)."""
    return ((rules.margins(sample.columns) >= 0) != sample.outcome) * sample.weights


def _chances(margins: Floats, sample: Sample) -> Floats:
    """Return the chance of each row's outcome under these log odds, (..., n_rows)."""
    signs = np.where(sample.outcome, 1, -1).astype(np.float32)
    return LABEL_NOISE + (1 - 2 * LABEL_NOISE) * sigmoid(margins.astype(np.float32) * signs)


def _away_from_mistakes(rules: Rules, sample: Sample) -> Floats:
    return unit(-(mistakes(rules, sample) @ sample.rows))


def _residuals(sample: Sample) -> Floats:
    """The outcome less its rate, weighted, (n_rows,)."""
    rate = np.average(sample.outcome, weights=sample.weights)
    return ((sample.outcome - rate) * sample.weights).astype(np.float32)


def _varied_best(supports: Ints, losses: Floats, leeway: int = 1) -> list[int]:
    """Take supports from the least loss up, passing over those with a feature that is used up."""
    most_uses = leeway * USES_A_TERM * supports.shape[1]
    uses: Counter[int] = Counter()
    taken: list[int] = []
    order = np.argsort(losses, kind="stable")
    for place, support in zip(order.tolist(), supports[order].tolist(), strict=True):
        if all(uses[feature] < most_uses for feature in support):
            uses.update(support)
            taken.append(place)
            if len(taken) == leeway * BROAD_RULES:
                break
    return taken


def _promising_supports(sample: Sample, sparsity: int) -> Ints:
    """Grow supports a feature at a time, keeping those that explain most by least squares."""
    links = (sample.columns @ _residuals(sample)).astype(float)
    strongest = np.argsort(-np.abs(links[sample.varied]), kind="stable")[:SCREENED_FEATURES]
    pool = np.sort(sample.varied[strongest])
    columns, links = sample.columns[pool].astype(float), links[pool]
    gram = (columns * sample.weights) @ columns.T + np.eye(len(pool))
    every = np.arange(len(pool))
    supports = every[:, None]
    for _ in range(1, min(sparsity, len(pool))):
        grown = np.column_stack([supports.repeat(len(pool), axis=0), np.tile(every, len(supports))])
        grown = np.unique(np.sort(grown, axis=1), axis=0)
        grown = grown[np.diff(grown, axis=1).all(axis=1)]
        slopes = np.linalg.solve(gram[grown[:, :, None], grown[:, None]], links[grown][..., None])
        explained = np.vecdot(slopes[..., 0], links[grown])
        supports = grown[_varied_best(grown, -explained, SCREENED)]
    return pool[supports]


def local_features(sample: Sample) -> Ints:
    """Return the features that bear most on the outcome, alone or multiplied by another."""
    columns = np.clip(sample.columns[sample.varied], -2, 2)
    weighted = columns * _residuals(sample)
    products = weighted @ columns.T
    np.fill_diagonal(products, weighted.sum(axis=1))
    strongest = np.argsort(-np.vecdot(products, products), kind="stable")[:LOCAL_FEATURES]
    return np.sort(sample.varied[strongest])


def best_lines(sample: Sample, pool: Ints, sparsity: int, random: np.random.Generator) -> Rules:
    """Sample Algorithm 4's lines on a pool of features; return each leading support's best."""
    supports = np.sort(random.permuted(np.tile(pool, (LINES, 1)), axis=1)[:, :sparsity], axis=1)
    lines = lines_through(sample, supports, random.integers(len(sample.rows), size=supports.shape))
    if not len(lines):
        return lines
    scores = []
    for block in blocks_of(lines, sample):
        wrong = mistakes(block, sample)
        scores.append(wrong.sum(axis=1) - TILT * np.linalg.norm(wrong @ sample.rows, axis=1))
    lines = lines.take(np.argsort(np.concatenate(scores), kind="stable"))
    _, firsts = np.unique(lines.supports, axis=0, return_index=True)
    return lines.take(np.sort(firsts)[:LOCAL_SUPPORTS])
