import re

from tests.cohort import cohort


def test_a_dataset_is_uploaded_shown_and_deleted(shell, server):
    table = cohort()
    table.to_excel(shell.folder / "Übersicht 2024.xlsx", index=False)
    dataset_id = shell.json("datasets", "upload", "Übersicht 2024.xlsx")["id"]
    assert re.search(rf"{dataset_id} +Übersicht 2024.xlsx +300 ", shell.text("datasets"))
    shown = shell.text("datasets", "show", dataset_id)
    assert re.search(rf"pressure +number +{table['pressure'].isna().sum()} ", shown)
    assert f"female ({(table['sex'] == 'female').sum()})" in shown

    name = server.train(dataset_id, "/robust-train")
    assert f"held by {name} version 1" in shell.text("datasets", "delete", dataset_id, "-y")
    assert "`refclass datasets` lists" in shell.failure("datasets", "show", dataset_id)


def test_a_file_with_no_header_names_the_flag(shell):
    file = shell.save(cohort().drop(columns="mrn"), header=False)
    assert "--header-row" in shell.failure("datasets", "upload", file)
