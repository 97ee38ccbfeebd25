import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chi2_contingency

from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome
from refclass.core.drift import decay
from refclass.core.drift.bins import bins_without_rows, learn_bins
from refclass.core.drift.columns import drifts
from refclass.core.drift.evidence import evidence, windows
from refclass.core.drift.wording import differences, other_units
from refclass.core.metrics.performance import performance


def table(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.normal(62, 12, rows).round(),
            "crp": rng.lognormal(2, 1, rows),
            "excess": rng.normal(0, 3, rows).round(),
            "flag": (rng.random(rows) < 0.1) * 1.0,
            "ward": rng.choice(["icu", "medical", "surgical"], rows),
        }
    )


def risks(cells):
    """Age matters most, and then the ward."""
    return expit(np.nan_to_num(cells[:, 0] - 62).clip(-60, 60) / 10 + 0.3 * (cells[:, 4] == 0))


FEATURES, CELLS = learn_features(table(1000, 0), {})
BINS = learn_bins(FEATURES, CELLS, risks)


def found_in(*tables, bins=BINS):
    cells = FEATURES.read_table(pd.concat(tables))[::-1]
    lengths = windows(np.arange(1, len(cells) + 1)) + 1
    counts = np.array([bins.count(cells[:length]) for length in lengths])
    return drifts(bins, counts, lengths, len(cells))


def named(*tables, **more):
    return [(drift.column.name, drift.kind) for drift in found_in(*tables, **more)]


def test_evidence_is_half_the_g_statistic_of_the_two_by_two_table():
    g = chi2_contingency([[12, 38], [30, 270]], correction=False, lambda_="log-likelihood")
    assert evidence(12, 50, 30, 300) == pytest.approx(g.statistic / 2)


def test_slots_keep_the_order_in_which_counts_are_stored():
    small = pd.DataFrame({"dose": [1, 2, 4, None], "sex": ["f", "m", "m", None]})
    features, cells = learn_features(small, {})
    bins = learn_bins(features, cells, lambda cells: np.zeros(len(cells)))
    assert (bins.columns[0].edges, bins.columns[0].centre) == ((1.5, 3), 2)
    patients = np.array([[np.nan, -1], [0, 0], [-4, 1], [1e300, np.nan]])
    found = [sorted(bins.slots(patient)) for patient in patients]
    assert found == [[0, 79], [2, 80], [2, 44, 81], [4, 77, 78]]


def test_patients_like_trainings_raise_nothing_however_many():
    assert [named(table(rows, rows)) for rows in (30, 200, 1000, 6000)] == [[]] * 4


@pytest.mark.parametrize(
    ("column", "factor"), [("age", 12), ("age", 0.45), ("crp", 0.1), ("crp", 1000), ("excess", 10)]
)
def test_another_unit_is_named_with_its_factor(column, factor):
    changed = table(75, 2)
    (drift,) = found_in(table(6000, 1), changed.assign(**{column: changed[column] * factor}))
    assert (drift.column.name, drift.kind) == (column, "unit")
    assert drift.factor == pytest.approx(factor, rel=0.3)


def test_one_site_in_another_unit_is_named_with_its_share():
    mixed = table(400, 2)
    mixed.loc[::10, "age"] *= 365
    (drift,) = found_in(mixed)
    assert (drift.kind, drift.share) == ("unit", 0.1)


@pytest.mark.parametrize(
    ("change", "column", "kinds"),
    [
        (lambda t: t["age"] + 10, "age", {"value", "size"}),
        (lambda t: t["excess"] - 4, "excess", {"value"}),
        (lambda t: t["crp"].mask(t.index % 4 == 0), "crp", {"blanks"}),
        (lambda t: 1 - t["flag"], "flag", {"value"}),
        (lambda t: t["ward"].replace("icu", "ITU"), "ward", {"new_level"}),
        (lambda t: t["ward"].replace("icu", "medical"), "ward", {"level"}),
    ],
)
def test_each_change_is_named_alone_for_what_it_is(change, column, kinds):
    ((name, kind),) = named(table(2000, 1), table(200, 2).assign(**{column: change}))
    assert name == column
    assert kind in kinds


def test_changes_are_ranked_by_their_effect_on_the_risk_and_not_by_their_size():
    changed = table(200, 2).assign(
        age=lambda t: t["age"] + 10, crp=lambda t: t["crp"] * 88, ward="x"
    )
    age, ward, crp = found_in(changed)
    assert (age.column.name, ward.column.name, crp.column.name) == ("age", "ward", "crp")
    assert (age.effect, crp.effect) == pytest.approx((0.18, 0), abs=0.04)


def test_a_change_that_was_mended_ends_and_hides_no_later_one():
    wrong = table(1000, 1).assign(age=lambda t: t["age"] * 12)
    assert named(wrong, table(300, 2)) == []
    later = table(60, 3).assign(age=lambda t: t["age"] / 10)
    (drift,) = found_in(wrong, table(300, 2), later)
    assert drift.factor < 1


def test_without_the_rows_ranges_blanks_and_levels_are_still_checked():
    bins = bins_without_rows(FEATURES, 1000, risks)
    assert named(table(500, 1), bins=bins) == []
    changed = table(60, 2).assign(age=lambda t: t["age"] * 12, crp=np.nan, ward="icu")
    assert named(changed, bins=bins) == [("age", "range"), ("ward", "level"), ("crp", "blanks")]


def decays(change):
    """Return what the three checks find in 500 changed patients after 2,000 ordinary ones."""
    rng = np.random.default_rng(0)
    given = expit(rng.normal(-1.8, 1.3, 4500))
    truth = given.copy()
    given[:500], truth[:500] = change(given[:500].copy())
    outcome = rng.random(4500) < truth
    card = performance(Outcome.of(outcome[2500:]), given[2500:], 0.3)
    lengths = windows(np.arange(1, 2501)) + 1
    flagged = np.cumsum(given >= 0.3)[lengths - 1]
    found = {
        "flags": decay.flags_moved(card, flagged, lengths, 2500),
        "calibration": decay.calibration_moved(card, Outcome.of(outcome), given, lengths, 2500),
        "auc": decay.auc_fell(card, Outcome.of(outcome), given, lengths, 2500),
    }
    return [name for name, moved in found.items() if moved]


def test_flags_calibration_and_auc_are_told_apart():
    assert decays(lambda risk: (risk, risk)) == []
    assert decays(lambda risk: (risk**0.6, risk**0.6)) == ["flags"]
    assert decays(lambda risk: (risk, risk / 2)) == ["calibration"]
    assert decays(lambda risk: (risk, risk[::-1])) == ["auc"]


def test_a_table_in_another_unit_is_told_from_one_of_other_patients():
    local = table(400, 1)
    cells = FEATURES.read_table(local.assign(crp=local["crp"] * 100, age=local["age"] + 12))
    assert [one.feature for one in differences(BINS, cells, 400)] == ["crp", "age"]
    (unit,) = other_units(BINS, cells, 400)
    assert unit.message.startswith("crp looks like another unit: 400 values are roughly")
    assert [part.value for part in unit.parts if part.kind == "count"] == [400]
