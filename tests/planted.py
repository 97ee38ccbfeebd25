"""Tables whose truth is known: two hidden halves, each with its own two-variable rule."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

NOISE = 0.02


@dataclass(frozen=True)
class Planted:
    inputs: pd.DataFrame
    outcome: np.ndarray
    in_first_half: np.ndarray


def planted(kind, rows=1500, width=6, seed=0):
    """The first half's rule is on lab_0 and lab_1.

    The second's is on lab_2 and lab_3 in a "mix", and is the first's opposite in an "xor".
    Every seed draws from one population, and each column has a unit of its own.
    """
    rng = np.random.default_rng(seed)
    standard = rng.standard_normal((rows, width))
    in_first_half = standard @ np.cos(2.0 + 2 * np.arange(width)) >= 0
    first = standard[:, 0] - standard[:, 1] > 0.25
    second = {"mix": standard[:, 2] + standard[:, 3] > -0.25, "xor": ~first}[kind]
    outcome = np.where(in_first_half, first, second) != (rng.random(rows) < NOISE)
    units = 3.0 ** (np.arange(width) % 5)
    inputs = pd.DataFrame((standard + 6) * units, columns=[f"lab_{i}" for i in range(width)])
    return Planted(inputs, outcome, in_first_half)


def population(rows, seed, width=4, offset=0.0):
    """Return inputs, outcomes and the true risks. Only the first two columns matter."""
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("lab_")
    risks = expit(1.5 * inputs["lab_0"] - inputs["lab_1"] + offset).to_numpy()
    return inputs, rng.random(rows) < risks, risks
