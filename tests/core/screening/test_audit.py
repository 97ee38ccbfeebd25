"""Accidents planted in a table of six honest sites: what is said, and what is done."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.screening.screen import screen

ROWS = 900
SITES = pd.Series(np.repeat(list("ABCDEF"), ROWS // 6), name="site")
AT_D, SOME = (SITES == "D").to_numpy(), np.arange(ROWS) % 20 == 0
DAYS = pd.Series(pd.date_range("2022-01-01", periods=ROWS))


def draw(seed=0):
    rng = np.random.default_rng(seed)
    standard = rng.normal(size=(ROWS, 4)) + 0.25 * rng.normal(size=(6, 4)).repeat(ROWS // 6, 0)
    values = np.exp(standard * [0.3, 0.2, 0.12, 0.15]) * [1, 110, 130, 75]
    table = pd.DataFrame(values.round(2), columns=["creatinine", "glucose", "systolic", "weight"])
    return table, rng.random(ROWS) < expit(standard @ [1.2, 1, 0.5, 0] - 0.7)


TABLE, OUTCOME = draw()


def screened(table=TABLE, outcome=OUTCOME, by=SITES, rate=0.1, weights=None, **options):
    cohort = Cohort(*learn_features(table, {}), Outcome.of(outcome, weights), "no", "yes", "died")
    return screen(cohort, by, rate, 0, **options)


def changed(column, rows, values):
    return TABLE.assign(**{column: TABLE[column].mask(rows, values)})


def named(result):
    return [(found.code, found.column, found.group, found.rows) for found in result.findings]


def test_honest_sites_raise_no_alarm_and_what_was_looked_for_is_said():
    assert [named(screened(*draw(seed), rate=None)) for seed in range(10)] == [[]] * 10
    assert "at each site" in screened().findings.looked_for[-1]
    assert "Not looked for" in screened(by=None).findings.looked_for[-1]


@pytest.mark.parametrize(
    ("rows", "values", "code", "group"),
    [
        (AT_D, TABLE["glucose"] * 88, "other_unit", "D"),
        (AT_D, TABLE["glucose"] / 18, "other_unit", "D"),
        (AT_D, TABLE["glucose"] * 2.2, "other_unit", "D"),
        (SOME, TABLE["glucose"] / 18, "other_unit", None),
        (SOME, TABLE["glucose"] * 10, "decimal_slip", None),
        (SOME, 999, "missing_code", None),
        (SOME, -99, "missing_code", None),
        (SOME, 0, "missing_code", None),
        (AT_D, 9999, "missing_code", "D"),
    ],
    ids=range(9),
)
def test_bad_cells_are_named_and_blanked_and_their_rows_kept(rows, values, code, group):
    result = screened(changed("glucose", rows, values))
    assert named(result) == [(code, "glucose", group, rows.sum())]
    assert np.isnan(result.cohort.cells[:, 1]).tolist() == rows.tolist()
    assert result.screening.weights[rows].mean() > 0.95
    assert result.findings[0].message[:-1] in result.screening.reasons[rows.argmax()]


@pytest.mark.parametrize(
    ("labels", "code"),
    [(False, "outcomes_lost"), (True, "outcomes_invented"), (~OUTCOME, "outcomes_inverted")],
    ids=range(3),
)
def test_a_site_with_wrong_labels_is_named_and_left_out(labels, code):
    result = screened(outcome=np.where(AT_D, labels, OUTCOME))
    assert named(result) == [(code, "died", "D", 150)]
    assert (result.screening.weights == 0).tolist() == AT_D.tolist()


def test_a_site_far_off_by_a_small_ratio_is_on_another_scale():
    temperatures = np.random.default_rng(0).normal(37, 0.5, ROWS) + 5 * AT_D
    found = named(screened(TABLE.assign(temperature=temperatures)))
    assert found == [("other_scale", "temperature", "D", 150)]


def test_swapped_columns_are_both_named():
    table = changed("creatinine", AT_D, TABLE["weight"])
    table["weight"] = TABLE["weight"].mask(AT_D, TABLE["creatinine"])
    expected = [("columns_swapped", column, "D", 150) for column in ("creatinine", "weight")]
    assert named(screened(table)) == expected


def test_a_column_that_a_site_never_fills_is_named():
    found = named(screened(changed("weight", AT_D, np.nan)))
    assert found == [("never_filled", "weight", "D", 150)]


def test_a_site_that_writes_0_for_every_value_is_named_though_true_values_lie_near_0():
    near_zero = TABLE.assign(creatinine=(TABLE["creatinine"] - 0.3).round(1).clip(0.1))
    result = screened(near_zero.assign(creatinine=near_zero["creatinine"].mask(AT_D, 0)))
    assert named(result) == [("missing_code", "creatinine", "D", 150)]
    assert np.isnan(result.cohort.cells[:, 0]).tolist() == AT_D.tolist()


def test_a_dose_that_is_often_0_may_be_so_for_a_whole_ward():
    doses = np.random.default_rng(0).exponential(2, ROWS).round(1) * (np.arange(ROWS) % 3 > 0)
    assert named(screened(TABLE.assign(dose=doses * ~AT_D))) == []


def test_an_export_that_is_repeated_under_another_sites_code_is_named():
    rows = np.append(np.arange(ROWS), np.flatnonzero(AT_D))
    sites = pd.Series([*SITES, *"G" * 150], name="site")
    table = TABLE.iloc[rows].assign(site=sites.to_numpy())
    assert named(screened(table, OUTCOME[rows], sites)) == [("rows_repeated", None, "G", 150)]


def test_a_repeated_export_is_left_out_and_shares_its_originals_fold():
    rows = np.append(np.arange(ROWS), np.flatnonzero(AT_D))
    result = screened(TABLE.iloc[rows], OUTCOME[rows], SITES.iloc[rows])
    assert named(result) == [("rows_repeated", None, "D", 150)]
    assert not result.screening.weights[ROWS:].any()
    assert result.cohort.outcome.patients.tolist() == rows.tolist()


@pytest.mark.parametrize("days", [DAYS, DAYS.astype(str), DAYS.dt.date], ids=range(3))
def test_a_change_of_unit_is_dated_to_the_day(days):
    result = screened(changed("glucose", DAYS >= "2024-01-10", TABLE["glucose"] / 18), by=days)
    assert named(result) == [("other_unit", "glucose", "2024-01-10 to 2024-06-18", 161)]
    assert len(result.report().by_group) == 24


def test_without_the_remedy_findings_only_warn():
    table = changed("glucose", AT_D, TABLE["glucose"] * 88)
    result = screened(table, rate=None, remedy=False)
    assert result.cohort.cells.tolist() == table.to_numpy().tolist()
    assert result.screening.weights.min() == 1
    assert result.warnings[0].message.startswith("At site D, glucose is about ")


@pytest.mark.parametrize(("code", "every"), [(999, 10), (0, 10), (0, 60)])
def test_a_code_is_a_blank_in_a_new_patient_too(code, every):
    features = screened(changed("glucose", np.arange(ROWS) % every == 0, code)).cohort.features
    assert np.isnan(features.read_patient({"glucose": code, "weight": 70})[1])


def test_a_common_zero_stays():
    result = screened(changed("glucose", np.arange(ROWS) % 3 == 0, 0))
    assert named(result) == [("missing_code", "glucose", None, 300)]
    assert not np.isnan(result.cohort.cells).any()


def test_a_zero_that_foretells_the_outcome_is_no_code():
    assert named(screened(changed("systolic", SOME, 0), OUTCOME | SOME)) == []


def test_a_flag_with_a_tenth_of_odd_values_keeps_its_zeros_and_ones():
    rng = np.random.default_rng(0)
    flag = np.where(np.arange(ROWS) < 90, rng.normal(0.4, 0.02, ROWS), rng.random(ROWS) < 0.4)
    assert named(screened(TABLE.assign(flag=flag), by=None)) == []


@pytest.mark.parametrize("sigma", [2, 4])
def test_honest_patients_in_a_long_tail_keep_their_weight(sigma):
    result = screened(TABLE.assign(marker=np.random.default_rng(0).lognormal(0, sigma, ROWS)))
    assert named(result) == []
    assert result.screening.weights.min() > 0


def test_rows_with_no_sample_weight_are_not_audited():
    result = screened(changed("glucose", AT_D, 999), weights=1.0 * ~AT_D)
    assert named(result) == []
    assert result.screening.reasons[AT_D.argmax()] == "its sample weight is 0"


def test_in_a_large_table_every_slip_is_found_though_a_sample_is_sorted():
    rng, rows = np.random.default_rng(0), np.arange(40_000)
    table = pd.DataFrame(rng.lognormal(3, 0.2, (len(rows), 3)), columns=list("abc"))
    table.loc[7, "a"] *= 100
    table.loc[9, "b"] /= 100
    table.loc[rows % 50 == 0, "c"] /= 18
    found = named(screened(table, rng.random(len(rows)) < 0.3, None, None))
    assert [(column, size) for _, column, _, size in found] == [("c", 800), ("a", 1), ("b", 1)]


def test_a_slip_hidden_in_its_columns_tail_is_found_beside_a_related_column():
    rng = np.random.default_rng(0)
    kappa = rng.lognormal(0, 0.8, ROWS)
    slipped = TABLE.assign(kappa=kappa * np.where(SOME, 10, 1))
    assert named(screened(slipped)) == []
    related = slipped.assign(light_chains=2 * kappa * rng.lognormal(0, 0.1, ROWS))
    assert named(screened(related)) == [("decimal_slip", "kappa", None, SOME.sum())]


def test_a_unit_is_found_in_a_column_with_two_modes():
    rng = np.random.default_rng(0)
    pressure = rng.choice([55, 125], ROWS, p=[0.6, 0.4]) * rng.lognormal(0, 0.15, ROWS)
    found = named(screened(TABLE.assign(pressure=pressure * np.where(AT_D, 2.2, 1))))
    assert found == [("other_unit", "pressure", "D", 150)]


@pytest.mark.parametrize("rows", [4, 40])
def test_results_at_a_limit_of_detection_are_no_slip(rows):
    assert named(screened(changed("creatinine", np.arange(ROWS) % (ROWS // rows) == 0, 0.01))) == []


@pytest.mark.parametrize("result", [660, 5.5])
def test_one_result_at_six_times_or_a_twentieth_of_the_usual_is_no_slip(result):
    assert named(screened(changed("glucose", np.arange(ROWS) == 7, result), rate=None)) == []


@pytest.mark.parametrize("share", [0.15, 0.3, 0.45, 0.6])
def test_blanks_that_were_filled_with_the_median_raise_no_alarm_and_hide_none(share):
    rng = np.random.default_rng(0)
    table = TABLE.assign(bilirubin=rng.lognormal(0, 0.7, ROWS).round(2))
    blank = rng.random(table.shape) < share
    assert named(screened(table.mask(blank, table.median(), axis=1), rate=None)) == []
    slipped = table.assign(glucose=table["glucose"] * np.where(SOME, 10, 1))
    slipped = slipped.mask(blank, table.median(), axis=1)
    assert [found[1] for found in named(screened(slipped, rate=None))] == ["glucose"]


@pytest.mark.parametrize("rows", [AT_D, SOME], ids=["a children's hospital", "scattered"])
def test_infants_among_adults_are_in_no_other_unit(rows):
    ages = np.random.default_rng(0).uniform(20, 90, ROWS) / np.where(rows, 50, 1)
    assert named(screened(changed("weight", rows, TABLE["weight"] / 9).assign(age=ages))) == []
    assert [found[1] for found in named(screened(TABLE.assign(age=ages)))] == ["age"]


def test_white_cells_that_run_down_to_zero_are_in_no_other_unit():
    rng = np.random.default_rng(0)
    counts = np.where(SOME, 0.3, 10) * rng.lognormal(0, 0.6, ROWS)
    counts[0] = 0
    assert named(screened(TABLE.assign(white_cells=counts.round(2)), rate=None)) == []


def test_a_few_zeros_do_not_hide_cells_in_a_smaller_unit():
    table = changed("glucose", SOME, TABLE["glucose"] / 39)
    table.loc[[1, 2], "glucose"] = 0
    assert ("other_unit", "glucose", None, SOME.sum()) in named(screened(table, rate=None))


def test_a_sites_smaller_unit_does_not_hide_a_zero_for_missing():
    table = changed("glucose", AT_D, TABLE["glucose"] / 18)
    table.loc[SOME & ~AT_D, "glucose"] = 0
    found = [found[:3] for found in named(screened(table, rate=None))]
    assert found == [("other_unit", "glucose", "D"), ("missing_code", "glucose", None)]


def test_a_flags_ones_are_no_code_when_another_column_has_an_accident():
    flag = np.where(np.arange(ROWS) % 30 == 0, 1.0, 0.0)
    flag[1::30] = np.random.default_rng(0).normal(0.03, 0.04, ROWS // 30)
    table = changed("glucose", SOME, 999).assign(flag=flag)
    assert [found[:2] for found in named(screened(table, rate=None))] == [
        ("missing_code", "glucose")
    ]


def test_a_few_small_bills_beside_true_zeros_are_in_no_other_unit():
    bills = np.random.default_rng(0).lognormal(9, 0.5, ROWS).round()
    bills[:7] = 0, 0, 0, 1, 35, 60, 90
    assert named(screened(TABLE.assign(bill=bills), rate=None)) == []


def test_the_zero_of_a_score_whose_next_value_is_common_is_no_code():
    rng = np.random.default_rng(0)
    imputed = rng.uniform(1, 7, ROWS).round(2)
    scores = np.where(rng.random(ROWS) < 0.5, imputed, rng.integers(4, size=ROWS))
    assert named(screened(TABLE.assign(score=scores), rate=None)) == []


def test_a_site_that_lost_most_of_its_outcomes_is_named():
    found = named(screened(outcome=OUTCOME & ~(AT_D & (np.arange(ROWS) % 4 > 0))))
    assert found == [("outcomes_lost", "died", "D", 150)]


def test_a_code_in_two_fifths_of_the_rows_is_blanked():
    rows = np.arange(ROWS) % 5 < 2
    cells = screened(changed("glucose", rows, 999)).cohort.cells
    assert np.isnan(cells[:, 1]).tolist() == rows.tolist()


def test_a_flags_ones_are_no_other_unit_beside_stray_values_near_zero():
    rng = np.random.default_rng(0)
    strays = rng.choice([0.02, 0.7], ROWS, p=[0.8, 0.2]) * rng.lognormal(0, 0.3, ROWS)
    flag = np.where(np.arange(ROWS) % 5 == 0, strays, rng.random(ROWS) < 0.1)
    assert named(screened(TABLE.assign(flag=flag), by=None)) == []


def test_some_wrong_rows_at_a_site_do_not_cost_the_whole_site():
    wrong = AT_D & OUTCOME & (np.cumsum(AT_D & OUTCOME) <= 25)
    result = screened(changed("creatinine", wrong, TABLE["creatinine"] * 88), OUTCOME & ~wrong)
    assert [found[1:] for found in named(result)] == [("creatinine", "D", 25)]
    assert (result.screening.weights == 0).tolist() == wrong.tolist()
    assert result.screening.reasons[wrong.argmax()].startswith("left out: At site D, creatinine")


def test_cells_at_two_and_a_half_times_are_found_though_no_valley_parts_them():
    result = screened(changed("glucose", SOME, TABLE["glucose"] * 2.5), by=None, rate=None)
    blanked = np.isnan(result.cohort.cells[:, 1])
    assert [found[:3] for found in named(result)] == [("other_unit", "glucose", None)]
    assert (blanked & SOME).sum() > 0.75 * (blanked | SOME).sum()


def test_patients_whose_related_values_are_all_high_are_no_slip():
    rng = np.random.default_rng(0)
    failing = np.where(SOME, 4, 1) * rng.lognormal(0, 0.2, ROWS)
    chains = {name: failing * rng.lognormal(0, 0.15, ROWS) for name in ("kappa", "lambda")}
    assert named(screened(TABLE.assign(**chains), rate=None)) == []


@pytest.mark.parametrize("ages", [300, np.linspace(300, 311, ROWS)], ids=["one", "many"])
def test_masked_ages_are_not_learnt_from(ages):
    age = np.where(SOME, ages, np.random.default_rng(0).integers(20, 90, ROWS))
    result = screened(TABLE.assign(age=age), rate=None)
    assert [found[1:] for found in named(result)] == [("age", None, SOME.sum())]
    assert np.isnan(result.cohort.cells[:, 4]).tolist() == SOME.tolist()
    assert result.cohort.features.columns[4].high < 90


@pytest.mark.parametrize("north", [990, 1500, 4000])
def test_of_two_sites_the_larger_is_believed(north):
    rng, small = np.random.default_rng(0), np.arange(9105) < north
    creatinine = rng.lognormal(0.2, 0.6, len(small)).round(1) * np.where(small, 88.4, 1)
    table = pd.DataFrame({"hospital": np.where(small, "North", "Main"), "creatinine": creatinine})
    result = screened(table, rng.random(len(small)) < 0.3, by=None, rate=None)
    assert named(result) == [("other_unit", "creatinine", "North", north)]


@pytest.mark.parametrize("heading", ["site", "Hospital ID", "study_centre", "care_site_id"])
def test_a_column_of_sites_is_found_whether_or_not_it_is_learnt_from(heading):
    lost, expected = OUTCOME & ~AT_D, [("outcomes_lost", "died", "D", 150)]
    assert named(screened(TABLE.assign(**{heading: SITES}), lost, None, None)) == expected
    assert named(screened(TABLE, lost, None, None, others={heading: SITES})) == expected


def test_under_a_vague_heading_places_are_sites_and_kinds_of_admission_are_not():
    lost, kinds = OUTCOME & ~AT_D, SITES.replace({"A": "emergency", "D": "elective"})
    found = named(screened(TABLE.assign(source=SITES), lost, None, None))
    assert found == [("outcomes_lost", "died", "D", 150)]
    assert named(screened(TABLE.assign(source=kinds), lost, None, None)) == []


@pytest.mark.parametrize("share", [0.25, 0.4])
@pytest.mark.parametrize("factor", [1 / 18, 88])
def test_a_large_share_in_another_unit_is_found_with_no_sites(share, factor):
    rows = np.random.default_rng(1).random(ROWS) < share
    result = screened(changed("glucose", rows, TABLE["glucose"] * factor), by=None, rate=None)
    assert [found[1:] for found in named(result)] == [("glucose", None, rows.sum())]


def test_a_stray_negative_is_blanked_but_the_tail_of_a_bell_is_not():
    bell = np.random.default_rng(0).normal(3, 1, ROWS).round(2)
    result = screened(changed("glucose", np.arange(ROWS) == 7, -9).assign(bell=bell), rate=None)
    assert bell.min() < 0
    assert named(result) == [("missing_code", "glucose", None, 1)]


def test_the_site_of_a_tumour_is_no_hospital():
    organs = SITES.map(
        dict(zip("ABCDEF", ["lung", "liver", "colon", "skin", "bone", "brain"], strict=True))
    )
    assert named(screened(TABLE.assign(site=organs), OUTCOME & ~AT_D, None, None)) == []


def test_a_level_that_may_be_a_kind_of_patient_is_named_but_kept():
    table = changed("creatinine", AT_D, TABLE["creatinine"] * 12).assign(ward=SITES)
    result = screened(table, by=None, rate=None)
    assert named(result) == [("other_unit", "creatinine", "D", 150)]
    assert not np.isnan(result.cohort.cells).any()


def followed(until, lost=False):
    """Hazards that follow creatinine, where site D is followed only until then."""
    times = np.random.default_rng(0).exponential(4 / TABLE["creatinine"] ** 2)
    ends = np.where(AT_D, until, 6)
    events = (times < ends) & ~(AT_D & lost)
    return FollowUp(np.where(events, times, ends), 1 * events, Horizon(5))


def test_a_site_that_was_followed_briefly_has_not_lost_its_outcomes():
    brief = followed(until=0.5)
    assert named(screened(outcome=brief, rate=None)) == []
    assert named(screened(outcome=brief.had_event, rate=None))[0][:3] == (
        "outcomes_lost",
        "died",
        "D",
    )


def test_a_site_that_recorded_no_event_in_years_of_follow_up_is_named():
    found = named(screened(outcome=followed(until=2, lost=True), rate=None))
    assert found == [("outcomes_lost", "died", "D", 150)]


def test_a_site_that_sampled_its_cases_is_honest_if_its_weights_say_so():
    rows = ~(AT_D & OUTCOME) | (np.cumsum(AT_D & OUTCOME) % 5 == 0)
    sample = TABLE[rows], OUTCOME[rows], SITES[rows], None
    assert named(screened(*sample))[0][:3] == ("outcomes_lost", "died", "D")
    assert named(screened(*sample, weights=np.where(AT_D & OUTCOME, 5.0, 1)[rows])) == []


def test_a_site_that_gives_ages_in_months_has_not_masked_them():
    age = np.random.default_rng(0).integers(20, 90, ROWS) * np.where(AT_D, 12, 1)
    assert named(screened(TABLE.assign(age=age), rate=None)) == [("other_unit", "age", "D", 150)]


@pytest.mark.parametrize("seed", range(25))
def test_whatever_the_columns_hold_only_what_a_finding_names_is_changed(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([12, 40, 300])
    shapes = [rng.normal, rng.lognormal, rng.standard_cauchy, rng.exponential]
    table = pd.DataFrame({name: rng.choice(shapes)(size=size) for name in "abcd"})
    table = table.round(rng.choice([0, 1, 6])) * rng.choice([1, -1, 1e-300, 1e300], 4)
    sites = pd.Series(rng.integers(rng.integers(1, 6), size=size), name="site")
    for name in "abc":
        rows = rng.choice([sites == 0, rng.random(size) < rng.choice([0.05, 0.5])])
        odd = [0, 999, -1.7e308, np.nan, table[name] / 50]
        table[name] = table[name].mask(rows, odd[rng.integers(len(odd))])
    given = learn_features(table, {})[1]
    result = screened(table, np.arange(size) % 3 == 0, sites, rng.choice([None, 0.1]))
    blanked = np.isnan(result.cohort.cells) & ~np.isnan(given)
    assert blanked.sum() <= sum(found.rows for found in result.findings)
    assert 0 <= result.screening.weights.min() <= result.screening.weights.max() <= 1
