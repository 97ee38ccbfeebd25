"""Algorithm 2, for many rules at once: move each class away from its rule's mistakes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from refclass.core.arrays import Floats
from refclass.core.personalized.sample import Sample

TINY = np.float32(1e-20)  # added to squared lengths, so that a zero vector stays zero


@dataclass(frozen=True)
class Cone:
    """The unit normals that keep a patient inside the class."""

    patient: Floats
    """(n_features,), unit."""
    depths: Floats
    """(n_rules,): the least cosine between each rule's normal and the patient."""
    terms: int | None = None
    """How many features a normal may use."""

    def project(self, normals: Floats) -> Floats:
        """Return the nearest unit normals in the cone. normals: (n_rules, n_features).

        A depth of 0 is the contractive projection of Algorithm 2.
        """
        patient = self.patient
        if self.terms is not None and self.terms < len(patient):
            ranked = np.argsort(-np.abs(normals), axis=1, kind="stable")
            kept = np.zeros_like(normals)
            np.put_along_axis(kept, ranked[:, : self.terms], 1, axis=1)
            normals, patient = normals * kept, unit(patient * kept)
        along = np.vecdot(normals, patient)
        across = normals - along[:, None] * patient
        width = np.sqrt(np.vecdot(across, across) + TINY)
        along = np.maximum(along, width * (self.depths / np.sqrt(1 - self.depths**2)))
        return unit(across + along[:, None] * patient)


@dataclass(frozen=True)
class Iterate:
    """One class for each rule."""

    normals: Floats
    """(n_rules, n_features), unit rows."""
    members: Floats
    """(n_rules,): the members' summed weight."""
    losses: Floats
    """(n_rules,): the rule's summed loss on them."""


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
) -> Iterator[Iterate]:
    """Yield the starts and the iterate after each step.

    losses: (n_rules, n_rows), each rule's weighted loss on each row.
    starts: (n_rules, n_features). normalised: whether a step's length ignores the gradient's.
    """
    normals = cone.project(starts)
    for size in (*step_sizes, None):
        inside = membership(normals, sample)
        yield Iterate(normals, inside @ sample.weights, np.vecdot(inside, losses))
        if size is not None:
            inside *= losses
            pulls = inside @ sample.rows
            pulls -= np.vecdot(pulls, normals)[:, None] * normals
            gradients = unit(pulls) if normalised else pulls / len(sample.rows)
            normals = cone.project(normals - np.float32(min(size, 100)) * gradients)
