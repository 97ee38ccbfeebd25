"""When an answer deserves less trust than its figures suggest."""

from dataclasses import dataclass

import numpy as np

from refclass.core.answer import ReferenceClass
from refclass.core.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.notices import Notice
from refclass.core.personalized.search import Finding, Search, Verdict

PLAUSIBLE_QUANTILES = (0.1, 0.9)
PLAUSIBLE_SHARE = 0.1  # of the rows with a value; a rarer level is no likely guess


@dataclass(frozen=True)
class Cautions:
    """The limits past which an answer carries a warning."""

    plausible: tuple[tuple[float, ...], ...]
    """For each column, the cells that a patient who lacks it might well have."""
    least_members: int = 30
    """With fewer, the interval of an error of 20% is wider than ±14 points."""
    least_same_side: int = 10
    least_outcomes: int = 5
    most_dissent: float = 1 / 3

    def of_class(self, group: ReferenceClass, positives: int) -> list[Notice]:
        """positives: how many members had the positive outcome."""
        found = []
        if group.size < self.least_members:
            text = f"The reference class holds only {group.size} patients, too few to say much."
            found.append(Notice("small_class", text))
        elif group.same_side.size < self.least_same_side:
            text = (
                f"Only {group.same_side.size} members of the reference class get this prediction, "
                "so its record says little about patients like this one."
            )
            found.append(Notice("small_class", text))
        if (fewer := min(positives, group.size - positives)) < self.least_outcomes:
            text = (
                f"{'Only ' + str(fewer) if fewer else 'None'} of the class's {group.size} members "
                "had its rarer outcome, too few to show how well the rule finds such patients."
            )
            found.append(Notice("few_outcomes", text))
        return found

    def of_verdict(self, verdict: Verdict) -> list[Notice]:
        if verdict.dissent < self.most_dissent:
            return []
        text = "Rules that fit about as well give the other prediction. Treat this as a close call."
        return [Notice("rules_disagree", text)]

    def of_missing_cells(
        self, features: FeatureMap, search: Search, cells: Floats, finding: Finding, positive: bool
    ) -> list[Notice]:
        """Warn of each missing cell for which a plausible value tips the prediction."""
        absent = np.flatnonzero(np.isnan(cells)).tolist()
        guesses = [(column, cell) for column in absent for cell in self.plausible[column]]
        if not guesses:
            return []
        columns, guessed = map(np.array, zip(*guesses, strict=True))
        variants = np.tile(cells, (len(guesses), 1))
        variants[np.arange(len(guesses)), columns] = guessed
        tipped = search.would_be_positive(features.values(variants), finding) != positive
        text = (
            "is missing, and a plausible value could change the prediction. Obtain it if you can."
        )
        return [
            Notice("missing_value_matters", f"{column.title} {text}", column.name)
            for column in (features.columns[index] for index in np.unique(columns[tipped]))
        ]


def learn_cautions(features: FeatureMap, cells: Floats) -> Cautions:
    plausible = []
    for column, its_cells in zip(features.columns, cells.T, strict=True):
        present = its_cells[~np.isnan(its_cells)]
        if not len(present):
            guesses = present
        elif column.type == "number":
            guesses = np.quantile(present, PLAUSIBLE_QUANTILES, method="nearest")
        else:
            levels, counts = np.unique(present, return_counts=True)
            guesses = levels[counts >= min(PLAUSIBLE_SHARE * len(present), counts.max())]
            guesses = guesses[: round(1 / PLAUSIBLE_SHARE)]
        plausible.append(tuple(guesses.tolist()))
    return Cautions(tuple(plausible))
