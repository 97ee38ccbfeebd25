"""Algorithm 4: the rules whose boundaries pass through sampled rows."""

from itertools import combinations

import numpy as np

from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.parallel import fan_out
from refclass.core.linear.rules import Rules, join

MARGIN = 1e-3  # the paper's ν; its own value, 2⁻⁶⁶ for two float32 features, would be rounded away
SINGULAR = 1e-4  # a smaller determinant is within the rounding of standardised values
BLOCK_CELLS = 2**19  # rules × rows at a time, so that the margins stay in the processor's cache
TASK_BLOCKS = 64  # about a tenth of a second


def lines_through(sample: Sample, supports: Ints, anchors: Ints) -> Rules:
    """Return the rules w · x ≥ 1 and w · x ≤ 1 that get their anchors right by the margin.

    supports: (n_systems, sparsity), features. anchors: (n_systems, sparsity), rows.
    Singular systems are left out.
    """
    systems = sample.rows[anchors[:, :, None], supports[:, None, :]].astype(float)
    regular = np.abs(np.linalg.det(systems)) > SINGULAR
    nudges = np.where(sample.outcome[anchors[regular]], MARGIN, -MARGIN)
    solved = np.linalg.solve(systems[regular], np.stack([nudges + 1, nudges - 1], axis=-1))
    ones = np.ones(len(solved))
    return join([Rules(supports[regular], solved[..., side], sign * ones) for side, sign in _SIDES])


_SIDES = ((0, -1), (1, 1))


def sparse_list(
    sample: Sample, usable: Ints, list_rows: int, sparsity: int, shortlist: int, threshold: float
) -> Rules:
    """Return the rules through the first `list_rows` rows, one of all that label the rows alike.

    usable: the features. shortlist: keep this many, with the least error; 0 keeps all.
    The best come first, and so win ties. "Always" and "never" are listed, to serve any patient.
    """
    sparsity = min(sparsity, len(usable))
    supports = _subsets(usable.tolist(), sparsity)
    anchors = _subsets(list(range(min(list_rows, len(sample.rows)))), sparsity)
    systems, step = len(supports) * len(anchors), TASK_BLOCKS * _block_rules(sample)
    tasks = [
        (sample, supports, anchors, range(start, min(start + step, systems)), shortlist, threshold)
        for start in range(0, systems, step)
    ]
    constant = Rules(supports[[0, 0]], np.zeros((2, sparsity)), np.array([1.0, -1.0]))
    found = join([constant, *fan_out(_good_lines, tasks)])
    good = _good(found, sample, shortlist, threshold)
    return found.take(np.append(good, np.setdiff1d([0, 1], good)))


def best_on_whole_table(rules: Rules, sample: Sample, threshold: float = 0.5) -> int:
    """Return the rule with the least error over all rows: the paper's SPARSE baseline."""
    return int(errors_of(rules, sample, sample.misclassification_costs(threshold)).argmin())


def errors_of(rules: Rules, sample: Sample, costs: Floats) -> Floats:
    """Return each rule's errors, summed. costs: (n_rows,), of erring on each row."""
    blocks = blocks_of(rules, sample)
    return np.concatenate(
        [((block.margins(sample.columns) >= 0) != sample.outcome) @ costs for block in blocks]
    )


def blocks_of(rules: Rules, sample: Sample) -> list[Rules]:
    size = _block_rules(sample)
    return [rules.take(slice(start, start + size)) for start in range(0, len(rules) or 1, size)]


def _block_rules(sample: Sample) -> int:
    return max(1, BLOCK_CELLS // max(sample.rows.shape))


def _subsets(items: list[int], size: int) -> Ints:
    return np.fromiter(combinations(items, size), dtype=np.dtype((np.int32, (size,))))


def _good_lines(
    sample: Sample, supports: Ints, anchors: Ints, systems: range, shortlist: int, threshold: float
) -> Rules:
    support, anchor = np.divmod(np.arange(systems.start, systems.stop), len(anchors))
    rules = lines_through(sample, supports[support], anchors[anchor])
    return rules.take(_good(rules, sample, shortlist, threshold))


def _good(rules: Rules, sample: Sample, shortlist: int, threshold: float) -> Ints:
    """Return the places of the distinct rules with the least error, the best first."""
    # Sums of random whole numbers are exact, so only rules with the same labels share one.
    keys = np.random.default_rng(0).integers(2**40, size=len(sample.rows))
    costs = np.where(sample.outcome, -1, 1) * sample.misclassification_costs(threshold)
    tallied = np.column_stack([keys, costs])
    fingerprints, errors = np.concatenate(
        [(block.margins(sample.columns) >= 0) @ tallied for block in blocks_of(rules, sample)]
    ).T
    firsts = np.sort(np.unique(fingerprints, return_index=True)[1])
    return firsts[np.argsort(errors[firsts], kind="stable")[: shortlist or None]]
