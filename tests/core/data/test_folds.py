import numpy as np
import pytest

from refclass.core.data.folds import split_folds
from refclass.core.data.outcome import Outcome
from refclass.core.notices import InputError

OUTCOME = np.arange(120) % 10 == 0


def test_each_row_is_held_out_once_and_the_outcome_is_shared_evenly():
    folds = split_folds(Outcome.of(OUTCOME), 3, 0)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(120))
    assert all(sorted([*fold.train, *fold.held_out]) == list(range(120)) for fold in folds)
    assert [OUTCOME[fold.held_out].sum() for fold in folds] == [4, 4, 4]


def test_no_group_is_split_and_rows_without_one_stand_alone():
    named = np.random.default_rng(0).choice(list("abcdefghijklmno"), 90)
    for fold in split_folds(Outcome.of(OUTCOME, patients=[*named, *[None] * 30]), 3, 0):
        held_out, train = (set(named[rows[rows < 90]]) for rows in (fold.held_out, fold.train))
        assert not held_out & train
        assert 0 < (fold.held_out >= 90).sum() < 30


def test_two_groups_make_two_folds_and_one_is_refused():
    assert len(split_folds(Outcome.of(OUTCOME, patients=np.arange(120) % 2), 3, 0)) == 2
    with pytest.raises(InputError, match="one group"):
        split_folds(Outcome.of(OUTCOME, patients=np.zeros(120)), 3, 0)
