"""Weighted sums over a table's rows, in the table's own precision and with no copy of it."""

from collections.abc import Iterator

import numpy as np

from refclass.core.data.arrays import Floats

BLOCK = 1024  # rows at a time; with 100 features they stay in the processor's cache


def blocks(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, n_rows, BLOCK))


def first_moments(rows: Floats, weights: Floats) -> Floats:
    """Return Σ weight × row, (..., n_features). weights: (..., n_rows)."""
    return (weights.astype(rows.dtype) @ rows).astype(float)


def second_moments(rows: Floats, weights: Floats) -> Floats:
    """Return Σ weight × row × rowᵀ, (n_features, n_features)."""
    # Subnormal products are a hundred times slower, and add nothing.
    roots = np.sqrt(np.where(weights > 1e-20, weights, 0)).astype(rows.dtype)[:, None]
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for block in blocks(len(rows)):
        scaled = rows[block] * roots[block]
        total += scaled.T @ scaled
    return total


def projections(rows: Floats, normals: Floats) -> Floats:
    """Return normal · row, (..., n_rows). normals: (..., n_features)."""
    return (normals.astype(rows.dtype) @ rows.T).astype(float)


def top_variance(rows: Floats, weights: Floats, spreads: Floats | float = 1.0) -> float:
    """Return the top eigenvalue of the mean of weight × row × rowᵀ, which the paper bounds.

    spreads: (n_features,), by which the rows are first divided.
    """
    moments = second_moments(rows, weights) / np.outer(spreads, spreads)
    return float(np.linalg.eigvalsh(moments)[-1] / len(rows))
