"""How far a final model's true figure may be from its card's, beyond the error of sampling.

A card measures the folds' models, and each learnt from only part of the rows. The final model
differs from them by chance, and is a little better for having learnt from more.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from refclass.core.metrics.intervals import Estimate, Z


@dataclass(frozen=True)
class Variation:
    variance: float = 0.0
    gain: float = 0.0
    """The change in the figure that the rest of the rows should bring."""

    @classmethod
    def of(
        cls, held_out: float, final: float, folds: Sequence[float], n_folds: int, share: float
    ) -> "Variation":
        """Take one figure, on the same rows, by their held-out risks and by each model's.

        The variance is the mean square of the folds' models' gaps from the final one. If learning
        from n rows costs d, the final model looks d too good on its own rows, and models of
        (K − 1) / K of them cost d × K / (K − 1) (Akaike, 1974; Burman, 1989). So the gain is
        (final − held out) / (2K − 1). share: of the card's rows. Gaps are that much noisier here.
        """
        variance = sum((one - final) ** 2 for one in folds) / max(len(folds), 1)
        return cls(variance * share, (final - held_out) / (2 * n_folds - 1) * math.sqrt(share))

    def widened(self, figure: Estimate, least: float = 0.0, most: float = 1.0) -> Estimate:
        """The variances add on each side, and the side of the gain reaches further by it."""
        if not (self.variance or self.gain):
            return figure
        reach, estimate = Z * math.sqrt(self.variance), figure.estimate
        low = estimate - math.hypot(estimate - figure.low, reach) + min(self.gain, 0)
        high = estimate + math.hypot(figure.high - estimate, reach) + max(self.gain, 0)
        return Estimate(estimate, max(low, least), min(high, most))


FIXED = Variation()
"""That of a model which is judged as it is."""
