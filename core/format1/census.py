"""Counting a class's members among all training rows, exactly as its printed numbers would."""

import math
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.linear.halfspace import excess, excesses
from refclass.core.linear.scaling import Scaling

BLOCK_CELLS = 2**20  # expanded at a time, so that no float64 copy of the table is made
WILD = 100.0  # standard deviations; rows with a cell further out are always summed in float64
ROUNDING = float(np.finfo(np.float32).eps)
CLEARANCE = 1e-7  # standard deviations between a threshold and any row, so that no sum can tie
CANCELLATION = 1e-13  # of the terms' sizes; how far two orders of summing may differ


@dataclass(frozen=True)
class Members:
    """A class in original units, with the training rows that it admits."""

    weights: Floats
    threshold: float
    inside: Bools
    """(n_rows,)"""


class Census:
    """All training rows. A float32 pass places most; those near the boundary are summed again."""

    def __init__(self, features: FeatureMap, cells: Floats, scaling: Scaling) -> None:
        self._features, self._cells, self._scaling = features, cells, scaling
        self._columns = np.empty((len(features.features), len(cells)), dtype=np.float32)
        step = max(1, BLOCK_CELLS // len(self._columns))
        for start in range(0, len(cells), step):
            block = scaling.exact(features.values(cells[start : start + step]))
            self._columns[:, start : start + step] = block.clip(-WILD, WILD).T
        wild = np.maximum(self._columns.max(axis=0), -self._columns.min(axis=0)) >= WILD
        self._wild = np.flatnonzero(wild)
        squares = np.einsum("ij,ij->j", self._columns, self._columns)
        self._doubt = ROUNDING * (len(self._columns) + 2) * math.sqrt(squares.max())

    def members(self, normal: Floats, patient: Floats, least_share: float) -> Members:
        """Return the class normal · x ≥ 0, widened to hold the patient and a share of the rows.

        normal: (n_features,), on standardised rows. patient: (n_features,), in original units.
        """
        weights, centre = self._scaling.in_units(normal)
        clearance = CLEARANCE + CANCELLATION * float(np.abs(weights * self._scaling.centres).sum())
        depths = normal @ self._columns
        if len(self._wild):
            depths[self._wild] = self._depths(self._wild, weights, centre).clip(-1e30, 1e30)
        own = excess(weights, centre, patient)
        edge = min(0.0, own - CANCELLATION * abs(own)) - 2 * clearance
        least = math.ceil(least_share * len(depths))
        if np.count_nonzero(depths >= max(edge + self._doubt, -1e30)) < least:
            last = np.argpartition(depths, -least)[-least:]
            edge = min(edge, float(self._depths(last, weights, centre).min()) - 2 * clearance)
        while True:
            coarse, doubt = max(edge, -1e30), self._doubt + 2 * clearance + ROUNDING * abs(edge)
            inside = depths >= min(coarse + doubt, 1e30)
            near = np.flatnonzero(inside ^ (depths >= max(coarse - doubt, -1e30)))
            if not len(near):
                break
            exact = self._depths(near, weights, centre)
            if not (np.abs(exact - edge) < clearance).any():
                inside[near] = exact >= edge
                break
            edge -= 2 * clearance + CANCELLATION * abs(edge)
        return Members(weights, centre + edge, inside)

    def _depths(self, rows: np.ndarray, weights: Floats, centre: float) -> Floats:
        return excesses(weights, centre, self._features.values(self._cells[rows]))
