from dataclasses import replace

import pytest

from refclass.app.records.checking import cautions, changes, faults
from refclass.app.schemas.hooks import Hook
from refclass.core.data.columns import Column

AGE = Column(name="x", type="number", unit="years", low=20, high=90)
LAB = Column(name="x", type="number", unit="mmol/L", low=2, high=9)
FLAG = Column(name="x", type="number", low=0, high=1)
SEX = Column(name="x", type="category", levels=("F", "M"))
OTHER = Column(name="y", type="number")


def hook(source="observation", **more):
    codes = {"codes": ["urn:local|1"]} if source in ("observation", "condition") else {}
    return Hook.model_validate({"title": "T", "columns": {"x": {"source": source} | codes | more}})


@pytest.mark.parametrize(
    ("written", "column", "fault"),
    [
        (hook("age"), AGE, None),
        (hook("age", unit="days"), AGE, "is in years"),
        (hook("age"), SEX, "is a category"),
        (hook("age"), OTHER, "no column 'x'"),
        (hook("gender", levels={"female": "f"}), SEX, None),
        (hook("gender", levels={"female": "woman"}), SEX, "no level 'woman'"),
        (hook("condition", levels={"present": 1, "absent": 0}), FLAG, None),
        (hook("condition", levels={"present": "often", "absent": 0}), FLAG, "number"),
        (hook("condition", levels={"present": 10**400, "absent": 0}), FLAG, "number"),
        (hook(units=[{"unit": "mg/dL", "factor": 0.02586}]), LAB, None),
        (hook(units=[{"unit": "mmol/L", "factor": 38.67}]), LAB, "needs no factor"),
        (hook(), LAB, "List the units"),
    ],
)
def test_a_source_must_give_what_its_column_takes(written, column, fault):
    found = [error.message for error in faults(written, [column])]
    assert [fault in message for message in found] == [True] if fault else found == []


def test_an_unfilled_column_is_a_warning_unless_it_is_required():
    assert faults(hook("age"), [AGE, OTHER]) == []
    assert [found.code for found in cautions(hook("age"), [AGE, OTHER])] == ["unfilled_column"]
    assert "required" in faults(hook("age"), [AGE, replace(OTHER, required=True)])[0].message


def test_another_unit_with_no_factor_is_a_warning():
    assert cautions(hook(units=[{"unit": "mmol/l"}]), [LAB]) == []
    assert cautions(hook(units=[{"unit": "mg/dL"}]), [LAB])[0].code == "unconverted_unit"


def test_a_successor_may_neither_add_a_column_nor_change_a_unit_unseen():
    written = hook(units=[{"unit": "mmol/L"}])
    assert changes(written, [LAB, OTHER], [LAB, OTHER]) == []
    found = changes(written, [LAB], [replace(LAB, unit="mg/dL"), OTHER])
    assert [error.field for error in found] == ["columns.x", "columns.y"]


def test_a_successor_may_not_declare_a_unit_other_than_the_one_taken_as_it_is():
    written, undeclared = hook(units=[{"unit": "mmol/L"}]), replace(LAB, unit=None)
    assert changes(written, [undeclared], [LAB]) == []
    (found,) = changes(written, [undeclared], [replace(LAB, unit="mg/dL")])
    assert found.message == "x is in mg/dL, but mmol/L is taken as it is."
