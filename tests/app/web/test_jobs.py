import pandas as pd

from tests.cohort import cohort


def test_a_scored_file_is_found_again_until_its_table_is_deleted(tab, server, dataset):
    name = server.train(dataset, "/robust-train", id_column="mrn")
    ward = server.upload(cohort(30), "<b>ward.csv")
    server.finish(server.post(f"/models/{name}/score", {"dataset_id": ward}, 202))
    tab.open("models", "Models").follow(f"Scores and jobs of {name}")
    tab.wait_for("Scores and jobs").check_access()
    scoring, training = tab.page.locator("tbody tr").all_inner_texts()
    assert scoring.split("\t")[1:5] == ["scoring", "1", "<b>ward.csv", "succeeded"]
    assert "See the version" in training
    with tab.page.expect_download() as download:
        tab.press("Download the scores")
    assert len(pd.read_csv(download.value.path())) == 30

    server.call("DELETE", f"/datasets/{ward}")
    tab.follow("See the model")
    tab.wait_for("On other tables").page.go_back()
    assert "Deleted with its table" in tab.wait_for("Scores and jobs").text("tbody")
