import pytest

from refclass.app.schemas import limits
from refclass.core.data.declarations import Declaration
from refclass.core.data.outcome import EVENT
from tests.app.tables.uploads import refused, upload, ward, ward_rows


def test_an_absent_target_is_refused_with_the_nearest_name():
    with refused("unknown_column", "'died'") as caught:
        upload(ward()).plan(target="Dead")
    assert caught.value.field == "target"


@pytest.mark.parametrize(
    ("died", "code", "words"),
    [
        (["yes"] * 40, "target_not_binary", "it has 1"),
        (["yes", "no"] * 19 + ["yse", "no"], "target_not_binary", "line 40"),
        (range(40), "target_not_binary", "it has 40"),
        (["yes", "no"] * 9 + [""] * 22, "too_few_rows", "Only 18"),
        (["yes"] * 2 + ["no"] * 38, "too_few_outcomes", "at least 3"),
    ],
)
def test_an_unusable_target_is_refused_with_the_cause(died, code, words):
    with refused(code, words):
        upload(ward(died=died)).plan()


def test_a_label_that_the_target_lacks_is_refused_with_the_two_it_has():
    with refused("unknown_label", "'no' or 'yes'"):
        upload(ward()).plan(positive_label="dead")


@pytest.mark.parametrize("label", [1, 1.0, "1", "1.0", True])
def test_the_spellings_of_one_are_one_label(label):
    planned = upload(ward(died=["1", "1.0", "0", "1"] * 10)).plan(positive_label=label)
    assert (planned.outcome.labels(EVENT), planned.rows) == (("1",), 40)


def test_a_third_outcome_can_be_declared_missing():
    read = upload(ward(died=["yes", "no", "no", "lost"] * 10))
    assert read.plan(columns={"died": Declaration(missing_values=("Lost",))}).rows == 30


@pytest.mark.parametrize(
    ("choices", "features"),
    [
        ({"features": ["site", "age"]}, ("age", "site")),
        ({"exclude": ["site"]}, ("age", "größe")),
        ({"id_column": "age", "group_column": "site"}, ("größe",)),
    ],
)
def test_the_request_chooses_the_features(choices, features):
    assert upload(ward()).plan(**choices).features == features


@pytest.mark.parametrize(
    ("choices", "code"),
    [
        ({"features": ["age"], "exclude": ["site"]}, "features_with_exclude"),
        ({"features": ["age", "died"]}, "target_reused"),
        ({"features": []}, "no_features"),
        ({"features": ["same"]}, "no_features"),
        ({"exclude": ["agee"]}, "unknown_column"),
        ({"group_column": "same"}, "too_few_groups"),
        ({"columns": {"site": Declaration(type="number")}}, "not_a_number"),
        ({"columns": {"site": Declaration(min=0)}}, "invalid_declaration"),
        ({"columns": {"age": Declaration(min=9, max=1)}}, "invalid_declaration"),
    ],
)
def test_a_request_that_cannot_work_is_refused_from_the_summary(choices, code):
    with refused(code):
        upload(ward(same=1)).plan(**choices)


def test_a_column_that_looks_like_row_numbers_is_used_once_declared():
    read = upload(ward(n=40).assign(visit=range(40)))
    assert "visit" in read.plan(columns={"visit": Declaration(type="number")}).features


@pytest.mark.parametrize("cell", ["0.1-0.3", "154 lb", "1e999", "inf", "private"])
def test_text_among_numbers_is_named_by_line_and_column(cell):
    rows = ward_rows()
    rows[16][1] = cell
    read = upload(rows)
    with refused("not_a_number", "Line 17, column 'größe'") as caught:
        read.plan()
    assert cell not in str(caught.value)
    assert read.plan(exclude=["größe"]).rows == 40


def test_a_value_past_a_declared_limit_is_named_by_line_and_column():
    rows = ward_rows()
    rows[9][0] = 999
    with refused("outside_limits", "Line 10, column 'age'", "max"):
        upload(rows).plan(columns={"age": Declaration(min=0, max=120)})


def test_a_column_with_too_many_levels_is_refused():
    codes = [f"C{n % (limits.MAX_LEVELS + 1)}" for n in range(3000)]
    with refused("too_many_levels", "'code' has 1,001"):
        upload(ward(3000, code=codes)).plan(features=["code"])


def test_too_many_rows_times_levels_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENCODED_CELLS", 199)
    with refused("too_many_features", "40 rows by 5"):
        upload(ward()).plan()
