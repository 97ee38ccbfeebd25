"""Algorithm 2, for many rules at once: move each class away from its rule's mistakes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Bools, Floats

TINY = np.float32(1e-20)  # added to squared lengths, so that a zero vector stays zero
LONGEST_STEP = 100  # normals have length 1, so a longer step only overflows


@dataclass(frozen=True)
class Cone:
    """The unit normals that keep a patient inside the class."""

    patient: Floats
    """(n_features,), unit."""
    terms: int | None = None
    """How many features a normal may use."""
    usable: Bools | None = None
    """(n_features,): which ones. By default, all."""

    def project(self, normals: Floats) -> Floats:
        """Return the nearest unit normals in the cone. normals: (n_rules, n_features)."""
        patient = self.patient
        normals = normals if self.usable is None else normals * self.usable
        if self.terms is not None and self.terms < len(patient):
            kept = (-np.abs(normals)).argsort(kind="stable").argsort() < self.terms
            normals, patient = normals * kept, unit(patient * kept)
        return self._turned(normals, patient)

    def _turned(self, normals: Floats, patient: Floats) -> Floats:
        """Algorithm 2's projection: take away the part that points away from the patient."""
        return unit(normals - np.minimum(np.vecdot(normals, patient), 0)[:, None] * patient)


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + TINY)[..., None]


def direction_of(patient: Floats) -> Floats:
    """Return a standardised patient as a unit vector. One at the mean gets a fixed direction."""
    return unit(patient if patient.any() else np.ones_like(patient))


def membership(normals: Floats, sample: Sample) -> Floats:
    """Return 1 for each class's members and 0 for the other rows, (n_rules, n_rows)."""
    depths = normals @ sample.columns
    return np.greater_equal(depths, 0, out=depths)


def descend(
    sample: Sample,
    losses: Floats,
    starts: Floats,
    step_sizes: Iterable[float],
    cone: Cone,
    normalised: bool = True,
) -> Iterator[Floats]:
    """Yield the unit normals, (n_rules, n_features), at the start and after each step.

    losses: (n_rules, n_rows), each rule's weighted loss on each row.
    normalised: whether a step's length ignores the gradient's.
    """
    normals = cone.project(starts)
    yield normals
    for size in step_sizes:
        inside = membership(normals, sample)
        inside *= losses
        gradients: Floats = inside @ sample.rows
        gradients -= np.vecdot(gradients, normals)[:, None] * normals
        gradients = unit(gradients) if normalised else gradients / len(sample.rows)
        normals = cone.project(normals - min(size, LONGEST_STEP) * gradients)
        yield normals
