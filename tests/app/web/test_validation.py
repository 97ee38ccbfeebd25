"""The forest plot, the threshold slider, and an evaluation from its form to its deletion."""

import numpy as np
from playwright.sync_api import expect

from tests.cohort import cohort
from tests.harness import PATIENCE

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
        assert "{estimate:.3f} {low:.3f} to".format(**group["performance"]["auc"]) in tab.text(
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
    assert "Recalibrating changes every risk" in tab.text(".readout")

    tab.press("Use this threshold")
    tab.wait_for("Revise")
    assert tab.control("Alert threshold").input_value() == "49"
    assert f"About {shown[0]:.0f} of every 1,000" in tab.text(".forecast")
    tab.enter({"Alert threshold": 0.15})
    assert "for 15%, type 15." in tab.text(".forecast")
    tab.enter({"Alert threshold": 100})
    tab.press("Add the version")
    tab.refused(422)
    expect(tab.control("Alert threshold")).to_have_attribute("aria-invalid", "true")
    assert "100%" in tab.notes("Alert threshold")


def test_a_worse_table_raises_the_alarm_and_stays_on_the_card(tab, server, dataset, tmp_path):
    name = server.train(dataset, "/robust-train")
    server.train(dataset, "/robust-train", name=name, features=["pressure"])
    table = cohort(200, seed=4)
    table["creatinine"] = 2.5 * table["creatinine"].to_numpy()[::-1]
    table.to_csv(tmp_path / "abroad.csv", index=False)
    tab.open(f"evaluate/{name}/1", "Choose the table")
    tab.control("A file").set_input_files(tmp_path / "abroad.csv")
    tab.enter({"Also by each level of": "sex", "Compare with": 2})
    tab.check_access()
    tab.press("Evaluate")
    tab.wait_for("clearly worse").check_access()
    assert "The AUC is" in tab.text(".alarm")
    assert tab.text(".differences").partition("training ")[2].startswith("creatinine ")
    assert {"Against version 2", "By sex"} < set(tab.page.locator("h2").all_inner_texts())
    tab.follow("See the version")
    tab.wait_for("On other tables").follow("abroad.csv")
    tab.wait_for("clearly worse").press("Delete")
    tab.press("Delete the evaluation")
    tab.wait_for("On other tables")
    assert server.get(f"/models/{name}/evaluations")["items"] == []


def test_another_hospitals_names_are_guessed_and_a_badge_stands_by_its_cause(
    tab, server, model, tmp_path
):
    ours = cohort(600, seed=4)
    ours = ours[(ours["outcome"] == "sick") | (ours.index % 4 == 0)]
    theirs = ours.assign(
        sex=ours["sex"].str[0].str.upper(),
        outcome=(ours["outcome"] == "sick").astype(int),
        bed=np.resize([10, 2, 1], len(ours)),
        news=ours["age"] // 10,
    )
    theirs.rename(columns={"age": "AGE_YEARS"}).to_csv(tmp_path / "theirs.csv", index=False)
    tab.open(f"evaluate/{model}/1", "Choose the table")
    tab.control("A file").set_input_files(tmp_path / "theirs.csv")
    expect(tab.control("The model’s age is")).to_have_value("AGE_YEARS", timeout=1000 * PATIENCE)
    assert tab.control("Its “F” is the model’s").input_value() == "female"
    assert tab.control("Give the risk of").input_value() == "1"
    tab.enter({"Also by each level of": "bed", "And of": "ward", "Score already in use": "news"})
    tab.enter({"Multiply age by": 1})
    tab.page.reload()
    assert tab.wait_for("Say what to measure").control("Multiply age by").input_value() == "1"
    tab.check_access()
    tab.press("Evaluate")
    tab.wait_for("Against news")
    assert tab.page.locator(".forest").first.locator("tbody th").all_inner_texts() == [
        *("1", "2", "10"),
        "All rows",
    ]
    tab.wait_for("By ward")
    (badged,) = tab.page.locator("tr", has=tab.page.locator(".badge")).all_inner_texts()
    assert badged.startswith("Observed less expected")
    tab.page.go_back()
    assert tab.wait_for("Say what to measure").control("And of").first.input_value() == "ward"
