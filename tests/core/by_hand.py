"""What a reader can work out from an answer's printed numbers and the training table alone."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

TERM = re.compile(r"(?:^|if |(?<= )([-+]) )(-?[\d.]+(?:e[-+]?\d+)?) × ")


def holds(halfspace, table):
    """Return whether a printed halfspace holds on each row."""
    parts = (term.weight * _values(term, table[term.feature]) for term in halfspace.terms)
    return sum(parts, np.zeros(len(table))) >= halfspace.threshold


def text_holds(halfspace):
    """Return whether the rounded text holds for the patient whose values the terms carry."""
    weights = [float(sign + number) for sign, number in TERM.findall(halfspace.text)]
    total = sum(w * term.value for w, term in zip(weights, halfspace.terms, strict=True))
    return total >= float(halfspace.text.rpartition(" ≥ ")[2])


def assert_true_answer(answer, patient, inputs, outcome):
    """outcome: whether each training row has the positive label."""
    rule, group = answer.rule, answer.reference_class
    alone = pd.DataFrame([patient]).reindex(columns=inputs.columns)
    positive = answer.prediction == answer.positive_label
    assert holds(rule, alone)[0] == positive
    assert " × " not in rule.text or text_holds(rule) == positive
    assert (answer.risk >= answer.decision_threshold) == positive
    assert holds(group, alone)[0]
    assert all(term.kind != "missing" and not term.imputed for term in rule.terms if term.weight)
    assert_adds_up(answer)
    inside, says_yes, outcome = holds(group, inputs), holds(rule, inputs), np.asarray(outcome)
    assert group.size == inside.sum() >= len(inputs) / 10
    assert group.training_errors == (inside & (says_yes != outcome)).sum()
    sides = [inside & (says_yes == positive), inside & (says_yes != positive)]
    if any(0 < side.sum() < 5 for side in sides):
        assert (group.same_side.size, group.other_side) == (0, None)
    else:
        for record, side in zip((group.same_side, group.other_side), sides, strict=True):
            assert (record.size, record.positives) == (side.sum(), (side & outcome).sum())
    error = group.expected_error
    assert 0 <= error.low <= error.estimate <= error.high <= 1


def assert_adds_up(answer):
    """The points give the risk, which lies in its interval."""
    points = answer.risk_terms.baseline + sum(term.points for term in answer.risk_terms.terms)
    assert expit(points) == pytest.approx(answer.risk, abs=1e-9)
    assert answer.risk_interval.low <= answer.risk <= answer.risk_interval.high


def _values(term, cells):
    absent = cells.isna().to_numpy()
    if term.kind == "missing":
        return absent.astype(float)
    if term.low is not None or term.high is not None:
        numbers = cells.astype(float)
        given = numbers < term.high if term.low is None else numbers >= term.low
    else:
        given = cells.isin(term.levels or [term.level]) if term.kind == "level" else cells
    return np.where(absent, term.fill, given.to_numpy(dtype=float, na_value=np.nan))
