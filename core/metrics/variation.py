"""How far a final model's true figure may be from its card's, beyond the error of sampling.

A card measures the folds' models, and each learnt from only part of the rows. The final model
differs from them by chance, and is a little better for having learnt from more.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from refclass.core.metrics.intervals import Estimate, Z

LEAST_FOLDS = 3  # a large table is cut in as many, though fewer may be scored


@dataclass(frozen=True)
class Variation:
    variance: float = 0.0
    gain: float = 0.0
    """The change in the figure that the rest of the rows should bring."""

    @classmethod
    def of(cls, figures: Sequence[Estimate | None], share: float) -> "Variation":
        """Take one figure of the same rows: held out, by the final model, then by each fold's.

        The variance is the mean square of the folds' models' gaps from the final one. If learning
        from n rows costs d, the final model looks d too good on its own rows, and models of
        (K − 1) / K of them cost d × K / (K − 1) (Akaike, 1974; Burman, 1989). So the gain is
        (final − held out) / (2K − 1). share: of the card's rows. Gaps are that much noisier here.
        """
        held_out, final, *folds = figures
        if held_out is None or final is None:
            return cls()
        squares = [(one.estimate - final.estimate) ** 2 for one in folds if one]
        gain = (final.estimate - held_out.estimate) / (2 * max(len(folds), LEAST_FOLDS) - 1)
        return cls(sum(squares) / max(len(squares), 1) * share, gain * math.sqrt(share))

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
