import numpy as np
import pytest
from scipy.optimize import approx_fprime

from refclass.core.robust.mixture import Likelihood, balls_around, lift


@pytest.mark.parametrize("pocket_signs", [[], [1.0], [1.0, -1.0]])
def test_the_gradient_is_the_losss_own(pocket_signs):
    rng = np.random.default_rng(0)
    signs = rng.choice([-1.0, 1.0], 80)
    likelihood = Likelihood(rng.normal(size=(80, 3)), signs, rng.random(80), 2.0, 0.1)
    point, pocket_signs = rng.normal(size=5 * (1 + len(pocket_signs))), np.array(pocket_signs)
    _, gradient = likelihood._loss_and_gradient(point, pocket_signs)
    measured = approx_fprime(point, lambda at: likelihood._loss_and_gradient(at, pocket_signs)[0])
    assert gradient == pytest.approx(measured, rel=1e-4, abs=1e-3)


def test_a_ball_is_a_halfspace_of_lifted_rows():
    rng = np.random.default_rng(0)
    rows, centre = rng.normal(size=(50, 4)), rng.normal(size=4)
    depths = lift(rows) @ balls_around(centre[None])[0]
    assert np.ptp(depths + np.square(rows - centre).sum(axis=1)) == pytest.approx(0, abs=1e-9)
