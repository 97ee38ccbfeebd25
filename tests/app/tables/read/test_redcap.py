import pytest

from tests.app.tables.uploads import upload, warning

RAW = "record_id,age,intake_complete,note,drug___1,drug___2,drugs_complete"
LABELLED = "Record ID,Age,Complete?,Note,Drug (choice=A),Drug (choice=B),Complete?"


@pytest.mark.parametrize(
    ("header", "no", "yes", "incomplete", "complete"),
    [
        (RAW, 0, 1, 0, 2),
        (RAW, 0.0, 1.0, 0.0, 2.0),
        (LABELLED, "Unchecked", "Checked", "Incomplete", "Complete"),
    ],
)
def test_only_the_checkboxes_of_a_form_that_was_never_opened_are_blank(
    header, no, yes, incomplete, complete
):
    forms = [
        ["", no, no, complete],
        ["", no, no, incomplete],
        ["", no, yes, incomplete],
        ["seen", no, no, incomplete],
    ]
    names = header.split(",")
    read = upload([names, *([at + 1, 60 + at, complete, *form] for at, form in enumerate(forms))])
    assert read.cells(names[4]) == [no, None, no, no]
    assert read.cells(names[5]) == [no, None, yes, no]
    assert "first on line 3" in warning(read.summary, "unopened_forms").message
