import pandas as pd

from tests.cohort import cohort


def test_a_table_is_scored_from_the_card_and_downloaded(tab, model, tmp_path):
    table = cohort(30, seed=4)
    (tmp_path / "ward.csv").write_text(table.to_csv(index=False) + "short,70\n")
    tab.open(f"models/{model}", "On other tables").follow("Score a table")
    tab.wait_for("Choose the table").control("A file").set_input_files(tmp_path / "ward.csv")
    tab.enter({"For each row": "Risks alone"})
    tab.check_access()
    tab.press("Score")
    with tab.page.expect_download() as download:
        tab.press("Download the scores")
    scores = pd.read_csv(download.value.path())
    assert list(scores["id"][:30]) == list(table["mrn"])
    assert list(scores["risk"].notna()) == [True] * 30 + [False]
    assert scores["rule"].isna().all()
    assert "Line 32" in scores["error"][30]
