import pytest

from refclass import PersonalizedClassifier
from refclass.core.notices import InputError
from refclass.core.training.cost import check_cost


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"method": "fast"}, "invalid_option", "method"),
        ({"sparsity": 4}, "invalid_option", "sparsity"),
        ({"sparsity": 1.5}, "invalid_option", "sparsity"),
        ({"class_terms": 0}, "invalid_option", "class_terms"),
        ({"decision_threshold": 1}, "invalid_option", "decision_threshold"),
        ({"min_sensitivity": 90}, "invalid_option", "min_sensitivity"),
        ({"max_noise_rate": 0.3}, "invalid_option", "max_noise_rate"),
        ({"steps": -1}, "invalid_option", "steps"),
        ({"step_size": float("nan")}, "invalid_option", "step_size"),
        ({"method": "paper", "list_rows": 1}, "invalid_option", "list_rows"),
        ({"list_rows": 8}, "contradictory_options", "list_rows"),
        (
            {"decision_threshold": 0.2, "min_sensitivity": 0.9},
            "contradictory_options",
            "min_sensitivity",
        ),
        ({"method": "paper", "list_rows": 128}, "list_too_large", "list_rows"),
        ({"method": "paper", "list_rows": 48, "shortlist": 0}, "prediction_too_slow", "list_rows"),
        (
            {"method": "paper", "list_rows": 48, "shortlist": 10**6},
            "prediction_too_slow",
            "shortlist",
        ),
        ({"method": "paper", "steps": 2**16}, "prediction_too_slow", "steps"),
        ({"shortlist": 10}, "contradictory_options", "shortlist"),
        ({"steps": 10**400}, "prediction_too_slow", "steps"),
    ],
)
def test_a_refusal_names_the_option_to_change(options, code, field):
    with pytest.raises(InputError, match=field) as refusal:
        given = PersonalizedClassifier(**options)._read_options()
        check_cost(given, n_rows=569, n_features=30)
    assert (refusal.value.code, refusal.value.field) == (code, field)


def test_a_list_that_is_too_large_is_refused_with_its_size(inputs, sick):
    # Eight features: 2 × C(300, 3) × C(8, 3) lines, and the two constant rules.
    with pytest.raises(InputError, match="498,971,202 rules"):
        PersonalizedClassifier(method="paper", sparsity=3, list_rows=300).fit(inputs, sick)
