"""The forest plot, the threshold slider, and an evaluation from its form to its deletion."""

import numpy as np

from tests.cohort import cohort

SITES = ["<b>east</b>", "north", "south"]


def test_the_form_validates_by_site_and_the_card_plots_each(tab, server):
    dataset = server.upload(cohort().assign(site=np.tile(SITES, 100)), "sites.csv")
    tab.open(f"train/{dataset}", "Train a model").enter({"Outcome column": "outcome"})
    tab.enter({"Give the risk of": "sick", "Validate by": "site", "Model name": "by-site"})
    tab.page.get_by_label("Every ticked column").check()
    tab.press("Start training")
    tab.wait_for("How it holds up at another site")
    model = server.get("/models/by-site")
    assert "site" in model["ignored_columns"]
    assert tab.page.locator(".forest tbody th").all_inner_texts() == [*SITES, "The whole card"]
    for group in model["card"]["validation"]["groups"]:
        assert "{estimate:.2f} {low:.2f} to".format(**group["performance"]["auc"]) in tab.text(
            ".forest"
        )


def test_the_slider_counts_alerts_and_cases_in_a_thousand_patients(tab, server, model):
    own = server.get(f"/models/{model}")["card"]["performance"]
    tab.open(f"models/{model}", "At 50%, per 1,000 patients")
    tab.control("Try a threshold").press("ArrowLeft")
    tab.wait_for("At 49%")
    point = next(point for point in own["decision_curve"] if point["threshold"] == 0.49)
    caught, wrong = point["true_positives"], point["false_positives"]
    counts = np.array([caught + wrong, caught, own["positives"] - caught, caught - wrong * 49 / 51])
    shown = list(map(float, tab.page.locator(".readout dd").all_inner_texts()))
    np.testing.assert_allclose(shown, 1000 * counts / own["rows"], atol=0.5)


def test_a_worse_table_raises_the_alarm_and_stays_on_the_card(tab, server, dataset, tmp_path):
    name = server.train(dataset, "/robust-train")
    server.train(dataset, "/robust-train", name=name, features=["pressure"])
    table = cohort(200, seed=4)
    table["creatinine"] = 88 * table["creatinine"].to_numpy()[::-1]
    table.to_csv(tmp_path / "abroad.csv", index=False)
    tab.open(f"evaluate/{name}/1", "Choose the table")
    tab.control("A file").set_input_files(tmp_path / "abroad.csv")
    tab.enter({"Also by each level of": "sex", "Compare with": 2})
    tab.check_access()
    tab.press("Evaluate")
    tab.wait_for("clearly worse").check_access()
    assert "The AUC is" in tab.text(".alarm")
    assert tab.text(".differences").startswith("creatinine looks like another unit")
    assert {"Against version 2", "By sex"} < set(tab.page.locator("h2").all_inner_texts())
    tab.follow("See the version")
    tab.wait_for("On other tables").follow("abroad.csv")
    tab.wait_for("clearly worse").press("Delete")
    tab.press("Delete the evaluation")
    tab.wait_for("On other tables")
    assert server.get(f"/models/{name}/evaluations")["items"] == []
