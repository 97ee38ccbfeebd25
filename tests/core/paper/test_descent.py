import numpy as np
import pytest
from scipy.optimize import minimize

from refclass.core.additive.sample import Sample
from refclass.core.format1.search import Cone as NarrowCone
from refclass.core.paper.descent import Cone, descend, unit


def algorithm_2(rows, wrong, patient, step_size, steps):
    """The paper's pseudocode, for one rule, a row at a time."""
    path = [patient]
    for _ in range(steps):
        normal, gradient = path[-1], np.zeros(len(patient))
        for row, label in zip(rows, wrong, strict=True):
            if row @ normal >= 0:
                gradient += label * (row - (row @ normal) * normal) / len(rows)
        moved = normal - step_size * gradient
        if moved @ patient < 0:
            moved = moved - (moved @ patient) * patient
        path.append(moved / np.linalg.norm(moved))
    return np.array(path)


@pytest.mark.parametrize("n_rows", [60, 700])
def test_batched_descent_matches_the_papers_loop(n_rows):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n_rows, 4)).astype(np.float32)
    patient = unit(rng.normal(size=4).astype(np.float32))
    # Mistakes near the patient push the class away, so that the projection has work to do.
    wrong = (patient + 0.4 * rng.normal(size=(7, 4))) @ rows.T > 0.3
    sample = Sample(rows, wrong[0], np.ones(n_rows, dtype=np.float32))
    cone = Cone(patient)
    starts = np.tile(patient, (7, 1))

    path = list(descend(sample, wrong.astype(np.float32), starts, [2.0] * 12, cone, False))

    expected = np.array([algorithm_2(rows, rule, patient, 2.0, 12) for rule in wrong])
    assert (np.abs(expected @ patient) < 1e-6).any()
    np.testing.assert_allclose(path, expected.swapaxes(0, 1), atol=1e-4)


@pytest.mark.parametrize("depth", [0.0, 0.3, 0.5])
def test_projection_finds_the_nearest_unit_normal_in_the_cone(depth):
    rng = np.random.default_rng(1)
    patient, normals = unit(rng.normal(size=4)), unit(rng.normal(size=(6, 4)))
    limits = [
        {"type": "eq", "fun": lambda w: w @ w - 1},
        {"type": "ineq", "fun": lambda w: w @ patient - depth},
    ]
    projected = NarrowCone(patient, least_cosines=np.full(6, depth)).project(normals)
    for normal, found in zip(normals, projected, strict=True):
        nearest = minimize(lambda w, v=normal: -w @ v, patient, constraints=limits, tol=1e-12).x
        np.testing.assert_allclose(found, nearest, atol=1e-4)


def test_a_normal_opposite_to_the_patient_still_admits_them():
    patient = np.array([0.6, 0.8], dtype=np.float32)
    found = NarrowCone(patient, least_cosines=np.array([0.5], dtype=np.float32)).project(
        -patient[None]
    )
    assert found[0] @ patient >= 0
