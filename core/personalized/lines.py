"""Algorithm 4: the rules whose boundaries pass through sampled rows."""

import hashlib
from itertools import combinations

import numpy as np

from refclass.core.arrays import Ints
from refclass.core.parallel import fan_out
from refclass.core.personalized.rules import Rules, join
from refclass.core.personalized.sample import Sample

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


def sparse_list(sample: Sample, list_rows: int, sparsity: int) -> Rules:
    """Return the rules through the first `list_rows` rows, one of all that label the rows alike.

    The list starts with "always" and "never", so that it is not empty when all is singular.
    """
    sparsity = min(sparsity, len(sample.varied))
    supports = _subsets(sample.varied.tolist(), sparsity)
    anchors = _subsets(list(range(min(list_rows, len(sample.rows)))), sparsity)
    systems, step = len(supports) * len(anchors), TASK_BLOCKS * _block_rules(sample)
    tasks = [
        (sample, supports, anchors, range(start, min(start + step, systems)))
        for start in range(0, systems, step)
    ]
    constant = Rules(supports[[0, 0]], np.zeros((2, sparsity)), np.array([1.0, -1.0]))
    parts = [(constant, _fingerprints(constant, sample)), *fan_out(_distinct_lines, tasks)]
    rules, fingerprints = zip(*parts, strict=True)
    return join(rules).take(_firsts(np.concatenate(fingerprints)))


def best_on_whole_table(rules: Rules, sample: Sample, threshold: float = 0.5) -> int:
    """Return the rule with the least error over all rows: the paper's SPARSE baseline."""
    stakes = sample.stakes(threshold)
    errors = [
        ((block.margins(sample.columns) >= 0) != sample.outcome) @ stakes
        for block in blocks_of(rules, sample)
    ]
    return int(np.concatenate(errors).argmin())


def blocks_of(rules: Rules, sample: Sample) -> list[Rules]:
    size = _block_rules(sample)
    return [rules.take(slice(start, start + size)) for start in range(0, len(rules), size)]


def _block_rules(sample: Sample) -> int:
    return max(1, BLOCK_CELLS // max(sample.rows.shape))


def _subsets(items: list[int], size: int) -> Ints:
    return np.fromiter(combinations(items, size), dtype=np.dtype((np.int32, (size,))))


def _distinct_lines(
    sample: Sample, supports: Ints, anchors: Ints, systems: range
) -> tuple[Rules, Ints]:
    support, anchor = np.divmod(np.arange(systems.start, systems.stop), len(anchors))
    rules = lines_through(sample, supports[support], anchors[anchor])
    fingerprints = _fingerprints(rules, sample)
    kept = _firsts(fingerprints)
    return rules.take(kept), fingerprints[kept]


def _fingerprints(rules: Rules, sample: Sample) -> Ints:
    """Return a number for each rule that only the rules with the same labels share."""
    digests = b"".join(
        hashlib.blake2b(labels, digest_size=8).digest()
        for block in blocks_of(rules, sample)
        for labels in np.packbits(block.margins(sample.columns) >= 0, axis=1)
    )
    return np.frombuffer(digests, dtype=np.int64)


def _firsts(fingerprints: Ints) -> Ints:
    return np.sort(np.unique(fingerprints, return_index=True)[1])
