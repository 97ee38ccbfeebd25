"""From rows to a search: screen them, sample them, and build the method's list."""

import numpy as np

from core.arrays import Bools, Floats
from core.features import FeatureMap
from core.personalized.options import Options
from core.personalized.paper import PaperSearch, learn_paper
from core.personalized.sample import draw_samples
from core.personalized.tuned import TunedSearch, learn_tuned
from core.robust.screening import Screening, screen_for_local_rules


def learn_search(
    features: FeatureMap, cells: Floats, outcome: Bools, options: Options
) -> tuple[TunedSearch | PaperSearch, Screening | None]:
    """Learn from these rows and no others. options: as `cost.sized` returns them."""
    screening = None
    if options.max_noise_rate is not None:
        screening = screen_for_local_rules(
            features, cells, outcome, options.max_noise_rate, options.random_state
        )
    trust = np.ones(len(outcome)) if screening is None else screening.weights
    random = np.random.default_rng(options.random_state)
    scaling, sample, fitting = draw_samples(features, cells, outcome, trust, random)
    if options.list_rows is None:
        return learn_tuned(scaling, sample, fitting, options, random), screening
    return learn_paper(scaling, sample, options, options.list_rows), screening
