"""A table's labels as a mixture: one honest rule, labels flipped at random, and pockets.

A *pocket* is a ball or a halfspace, with a soft edge, in which every row has one label whatever
the rule says. A cluster of planted rows is one, and so is a relabelled region. With
labels y = ±1, the rule's log odds f, a flip rate r, and the odds oₖ of being in pocket k,

    P(y | x) = [(1 − r) σ(y f(x)) + r σ(−y f(x)) + Σ oₖ(x) over y's pockets] / [1 + Σ oₖ(x)]
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from scipy.special import expit, logit

from refclass.core.data.arrays import Floats
from refclass.core.linear.moments import first_moments, projections
from refclass.core.linear.newton import scores_of

POCKET_RIDGE = 0.5  # lower lets a pocket's edge cut round single rows
POCKET_PENALTY = 0.05  # nats a row, so that a pocket does not spread over rows the rule explains
ROOM = 1.2  # times the poison's size: a soft edge takes in some honest rows
MOST_OF_A_CLASS = 0.5  # or a pocket could take a rare outcome's real rows and leave the poison
OVERFLOW_PENALTY = 10  # nats a row, at twice the room
STEPS = 30  # of L-BFGS; more change no decision


@dataclass(frozen=True)
class Mixture:
    rule: Floats
    """(n_features + 1,): the coefficients of an honest row's log odds."""
    flip_rate: float
    pockets: Floats
    """(n_pockets, n_features + 2): the log odds of being in each, as weights on `lift`ed rows."""
    pocket_signs: Floats
    """(n_pockets,): each pocket's label, 1 or −1."""
    doubt: float = 0.0
    """From 1 if the pockets only just pay their penalty, to 0 if they gain one more."""

    def verdicts(self, rows: Floats, signs: Floats) -> tuple[Floats, Floats]:
        """Return each row's chance of being from no pocket and, if so, of not being flipped."""
        agreement = expit(signs * scores_of(rows, self.rule))
        honest = (1 - self.flip_rate) * agreement + 1e-300
        outside = honest + self.flip_rate * (1 - agreement)
        odds = _odds(self.pockets, lift(rows)) * (self.pocket_signs[:, None] == signs)
        return outside / (outside + odds.sum(axis=0)), honest / outside


def lift(rows: Floats) -> Floats:
    """Append each row's scaled squared length and a 1, so that balls become halfspaces."""
    width = rows.shape[1]
    lifted = np.ones((len(rows), width + 2), rows.dtype)
    lifted[:, :width] = rows
    lifted[:, width] = (np.einsum("ij,ij->i", rows, rows) - width) / _length_spread(width)
    return lifted


def balls_around(centres: Floats) -> Floats:
    """Return weights on lifted rows that fall with the squared distance from each centre."""
    bend = np.full(len(centres), -_length_spread(centres.shape[1]))
    return np.column_stack([2 * centres, bend, np.zeros(len(centres))])


def _length_spread(width: int) -> float:
    """About the standard deviation of a standardised row's squared length, in real tables."""
    return 2 * width**0.5


def _odds(pockets: Floats, lifted: Floats) -> Floats:
    return np.exp(np.clip(projections(lifted, pockets), -40, 40))


@dataclass(frozen=True)
class Likelihood:
    """The penalised log loss of mixtures on one table."""

    rows: Floats
    """(n_rows, n_features), standardised."""
    signs: Floats
    weights: Floats
    ridge: float
    """On the rule's normal."""
    max_noise_rate: float

    @cached_property
    def lifted(self) -> Floats:
        return lift(self.rows)

    @cached_property
    def most_flips(self) -> float:
        return min(self.max_noise_rate, float(self._room[1:].min() / self.weights.sum()))

    def loss(self, mixture: Mixture) -> float:
        return self._loss_and_gradient(self._pack(mixture), mixture.pocket_signs)[0]

    def improve(self, start: Mixture) -> Mixture:
        """Return the local optimum near `start`."""
        found = scipy.optimize.minimize(
            self._loss_and_gradient,
            self._pack(start),
            (start.pocket_signs,),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": STEPS, "ftol": 1e-5},
        )
        return self._unpack(found.x, start.pocket_signs)

    @cached_property
    def _room(self) -> Floats:
        """The weight that may be in pockets: in all, in positive ones and in negative ones."""
        classes = [self.weights @ (self.signs == sign) for sign in (1, -1)]
        room = [ROOM * self.max_noise_rate * len(self.rows), *(MOST_OF_A_CLASS * np.array(classes))]
        return np.maximum(room, 1e-3)

    def _pack(self, mixture: Mixture) -> Floats:
        flips = logit(np.clip(mixture.flip_rate / self.most_flips, 1e-12, 1 - 1e-12))
        return np.concatenate([[flips], mixture.rule, mixture.pockets.ravel()])

    def _unpack(self, point: Floats, pocket_signs: Floats) -> Mixture:
        end = self.rows.shape[1] + 2
        flip_rate = self.most_flips * float(expit(point[0]))
        return Mixture(point[1:end], flip_rate, point[end:].reshape(-1, end), pocket_signs)

    def _loss_and_gradient(self, point: Floats, pocket_signs: Floats) -> tuple[float, Floats]:
        mixture = self._unpack(point, pocket_signs)
        normal, flip_rate, edges = mixture.rule[:-1], mixture.flip_rate, mixture.pockets[:, :-1]
        agreement = expit(self.signs * scores_of(self.rows, mixture.rule))
        odds = _odds(mixture.pockets, self.lifted)
        matching = odds * (pocket_signs[:, None] == self.signs)
        # A row's label has the chance explained / total.
        explained = agreement + flip_rate * (1 - 2 * agreement) + matching.sum(axis=0) + 1e-100
        total = 1 + odds.sum(axis=0)
        inside = odds / total
        sizes = inside @ self.weights
        counted = np.array([pocket_signs != 0, pocket_signs > 0, pocket_signs < 0], dtype=float)
        overflow = np.maximum(counted @ sizes - self._room, 0)
        loss = (
            self.weights @ np.log(total / explained)
            + self.ridge / 2 * normal @ normal
            + POCKET_RIDGE / 2 * np.square(edges).sum()
            + POCKET_PENALTY * sizes.sum()
            + OVERFLOW_PENALTY / 2 * overflow @ (overflow / self._room)
        )

        inverses = self.weights / explained
        by_flips = inverses @ (2 * agreement - 1) * flip_rate * (1 - flip_rate / self.most_flips)
        by_score = (2 * flip_rate - 1) * inverses * agreement * (1 - agreement) * self.signs
        costs = POCKET_PENALTY + OVERFLOW_PENALTY * (overflow / self._room) @ counted
        by_odds = (
            self.weights * inside * (1 + costs[:, None] - costs @ inside) - inverses * matching
        )
        by_pockets = first_moments(self.lifted, by_odds)
        by_pockets[:, :-1] += POCKET_RIDGE * edges
        by_normal = first_moments(self.rows, by_score) + self.ridge * normal
        return float(loss), np.concatenate([[by_flips], by_normal, [by_score.sum()], *by_pockets])
