from itertools import combinations

from refclass import PersonalizedClassifier
from tests.core.by_hand import holds
from tests.planted import planted


def test_conditional_classification_finds_both_planted_halves():
    train, new = planted("xor", rows=900), planted("xor", rows=4000, seed=1)
    subgroups = PersonalizedClassifier().fit(train.inputs, train.outcome).subgroups_
    shares = []
    for group in subgroups[:2]:
        inside = holds(group.reference_class, new.inputs)
        wrong = holds(group.rule, new.inputs) != new.outcome
        assert group.error.low <= wrong[inside].mean() <= group.error.high < 0.2
        assert group.error_outside.estimate > 0.8
        shares.append(new.in_first_half[inside].mean())
    assert min(shares) < 0.1
    assert max(shares) > 0.9
    members = [holds(group.reference_class, train.inputs) for group in subgroups]
    assert all((a & b).sum() < 0.5 * (a | b).sum() for a, b in combinations(members, 2))


def test_subgroups_are_counted_truly_and_do_better_than_the_rest(fitted, inputs, sick):
    members = [holds(group.reference_class, inputs) for group in fitted.subgroups_]
    assert len(members) >= 1
    for group, inside in zip(fitted.subgroups_, members, strict=True):
        assert (group.size, group.positives) == (inside.sum(), sick[inside].sum())
        assert group.error.estimate == group.held_out_errors / group.held_out_size
        assert group.error.high < group.error_outside.estimate
