import numpy as np

from refclass.core.data.outcome import Outcome
from refclass.core.explain.record import Optimism, Records
from refclass.core.explain.similar import RankedRows
from tests.core.by_hand import holds


def test_the_similar_patients_can_be_counted_from_the_table(fitted, inputs, sick, newcomers):
    risks = fitted.predict_proba(inputs)[:, 1]
    for answer in fitted.explain_all(newcomers):
        similar = answer.reference_class.similar
        alike = holds(answer.reference_class, inputs)
        alike &= (similar.lowest_risk <= risks) & (risks <= similar.highest_risk)
        assert (similar.size, similar.positives) == (alike.sum(), sick[alike].sum())
        assert similar.size >= 15
        assert not {similar.lowest_risk, similar.highest_risk} & set(risks)


def test_a_crowd_of_low_risks_does_not_swamp_the_few_like_the_patient():
    risks = np.r_[np.linspace(0.01, 0.1, 500), np.linspace(0.6, 0.8, 20)]
    outcome = Outcome.of(risks > 0.5)
    records = Records(risks[:, None], outcome, risks > 0, Optimism(0, 0.5), np.arange(520))
    similar = RankedRows(records, risks, outcome.weights).similar(records.everyone, 0.7)
    assert (similar.size, similar.positives) == (20, 20)
