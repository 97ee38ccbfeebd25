"""The hinge solver against cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

from refclass.core.robust.hinge import Hinge


def problem(seed, noise):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(150, 6)) + 0.3
    signs = np.sign(rows @ rng.normal(size=6) - 0.5 + noise * rng.normal(size=150))
    return rows, signs, rng.random(150) * (rng.random(150) > 0.1)


def mean_loss(hinge, normal, offset):
    shortfalls = 1 - cp.multiply(hinge.signs, hinge.rows @ normal + offset)
    width = hinge.smoothing
    losses = width * cp.logistic(shortfalls / width) if width else cp.pos(shortfalls)
    return hinge.weights @ losses / hinge.weights.sum()


@pytest.mark.parametrize("held", [0, 3])
@pytest.mark.parametrize("smoothing", [0.0, 1.0])
@pytest.mark.parametrize("free_offset", [False, True])
@pytest.mark.parametrize(("radius", "noise"), [(0.3, 1), (10, 1), (3, 0)])
def test_the_optimum_is_an_independent_solvers(radius, noise, free_offset, smoothing, held):
    hinge = Hinge(*problem(0, noise), radius, free_offset, smoothing, np.arange(7) < held)
    normal, offset = cp.Variable(6), cp.Variable() if free_offset else 0
    limits = [cp.norm(normal) <= radius, *(normal[index] >= 0 for index in range(held))]
    program = cp.Problem(cp.Minimize(mean_loss(hinge, normal, offset)), limits)
    least = program.solve(solver=cp.CLARABEL)

    found = hinge.minimise()
    reached = mean_loss(hinge, cp.Constant(found.coefficients[:-1]), found.coefficients[-1]).value
    assert np.linalg.norm(found.coefficients[:-1]) <= radius * (1 + 1e-9)
    assert free_offset or found.coefficients[-1] == 0
    assert reached == pytest.approx(least, abs=1e-5)
    assert reached - least - 1e-7 <= found.duality_gap < 1e-3


def test_a_weight_of_two_is_the_row_twice():
    rows, signs, _ = problem(1, noise=1)
    counts = np.random.default_rng(1).integers(0, 3, len(rows))
    repeated = np.repeat(np.arange(len(rows)), counts)
    weighted = Hinge(rows, signs, 1.0 * counts, 2, True, 1.0).minimise()
    copied = Hinge(rows[repeated], signs[repeated], np.ones(len(repeated)), 2, True, 1.0).minimise()
    assert weighted.coefficients == pytest.approx(copied.coefficients, abs=1e-6)
