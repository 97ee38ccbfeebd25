"""From rows to a search: screen them, sample them, and build the method's list."""

import numpy as np

from refclass.core.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.options import PersonalizedOptions
from refclass.core.personalized.paper import PaperSearch, learn_paper
from refclass.core.personalized.sample import draw_samples
from refclass.core.personalized.tuned import TunedSearch, learn_tuned
from refclass.core.screening.weights import Screening, screen_for_local_rules


def learn_search(
    features: FeatureMap, cells: Floats, outcome: Bools, options: PersonalizedOptions
) -> tuple[TunedSearch | PaperSearch, Screening | None]:
    """Learn from these rows and no others. options: as `cost.sized` returns them."""
    screening = None
    if options.max_noise_rate is not None:
        screening = screen_for_local_rules(
            features, cells, outcome, options.max_noise_rate, options.seed
        )
    trust = np.ones(len(outcome)) if screening is None else screening.weights
    random = np.random.default_rng(options.seed)
    scaling, sample, fitting = draw_samples(features, cells, outcome, trust, random)
    if options.list_rows is None:
        return learn_tuned(scaling, sample, fitting, options, random), screening
    return learn_paper(scaling, sample, options, options.list_rows), screening
