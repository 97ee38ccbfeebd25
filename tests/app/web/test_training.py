"""The data team's screens."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.cohort import PATIENT, cohort

DROP = """(zone, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(tab, text, name="ward.csv"):
    tab.page.locator(".drop").evaluate(DROP, [name, text])


def set_up(tab, table, name, target="outcome", label="sick"):
    """table: a data frame to upload, or a dataset's id."""
    if isinstance(table, str):
        tab.open(f"train/{table}", "Train a model")
    else:
        drop(tab.open("train", "Train a model"), table.to_csv(index=False))
    tab.wait_for("What should it predict?")
    tab.enter({"Outcome column": target, "Give the risk of": label, "Model name": name})


def start(tab):
    tab.page.get_by_label("Every ticked column is known").check()
    tab.press("Start training")


def request_sent(tab, press=start):
    """Return the request that the form makes. Nothing is trained."""
    sent, problem = [], {"detail": "Not now.", "code": "busy", "status": 429}

    def refuse(route):
        sent.append(route.request.post_data_json)
        route.fulfill(status=429, json=problem, content_type="application/problem+json")

    tab.page.route("**/*train", refuse)
    press(tab)
    tab.page.get_by_text("Not now.").wait_for()
    tab.refused(429)
    tab.page.unroute("**/*train")
    return sent[0]


def test_from_upload_to_explanation(tab, server):
    tab.open("train", "Train a model").check_access()
    table = cohort().assign(days_in_hospital=lambda rows: rows["age"] % 17)
    set_up(tab, table, "journey")
    assert "“icu”, “medical” and “surgical”" in tab.text(".columns")
    assert f"{table['pressure'].isna().sum()} missing" in tab.notes("pressure")
    assert not tab.control("mrn").is_checked()
    tab.control("days_in_hospital").uncheck()
    tab.page.get_by_label("More about age").click()
    tab.enter({"Unit of creatinine": "mg/dl", "Compare groups by": "ward"})
    tab.page.get_by_role("combobox", name="As the value rises").select_option("Can only rise")
    tab.check_access()

    start(tab)
    tab.wait_for("How well it predicts").check_access()
    model = server.get("/models/journey")
    assert [column["name"] for column in model["columns"]] == list(PATIENT)
    assert model["columns"][0]["direction"] == "increasing"
    assert (model["options"]["report_by"], model["options"]["max_noise_rate"]) == ("ward", None)
    assert f"{model['card']['performance']['auc']['estimate']:.3f}" in tab.text("main")

    tab.follow("Assess a patient")
    assert tab.wait_for("This patient").page.get_by_label("creatinine (mg/dl)").is_visible()
    assert tab.assess(PATIENT) == server.predict("journey", PATIENT)
    tab.check_access()
    tab.open("models", "Models").check_access()


def test_a_files_units_are_shown_and_one_click_declares_a_missing_code(tab):
    table = cohort().assign(ejection=[f"{35 + row % 30}%" for row in range(300)])
    table.loc[::12, "age"] = 999
    set_up(tab, table, "coded")
    assert tab.control("Unit of ejection").input_value() == "%"
    tab.press("Treat 999 as not measured")
    assert tab.text(".declared") == "Not measured: 999"
    assert request_sent(tab)["columns"] == {"age": {"missing_values": [999]}}


def test_a_leak_is_named_before_anything_is_trained(tab):
    table = cohort().assign(autopsy=lambda rows: np.where(rows["outcome"] == "sick", "yes", "no"))
    set_up(tab, table, "leaky")
    start(tab)
    expect(tab.page.get_by_role("dialog")).to_contain_text("'autopsy'")
    assert tab.text("dialog li") == (
        "'autopsy' looks like another outcome: one of its values all but settles this one."
    )
    assert not any(url.endswith("/train") for url in tab.requests)
    tab.press("Untick autopsy")
    assert request_sent(tab)["features"] == list(PATIENT)


def test_one_click_vouches_for_a_column_that_looks_like_a_leak(tab):
    table = cohort().assign(biopsy=lambda rows: np.where(rows["outcome"] == "sick", "yes", "no"))
    set_up(tab, table, "vouched")
    start(tab)
    tab.press("Go back")
    tab.press("It is known in advance")
    assert request_sent(tab)["columns"] == {"biopsy": {"known_in_advance": True}}


def test_words_are_blank_with_one_click_and_commas_part_missing_values(tab):
    table = cohort().astype({"creatinine": object})
    table.loc[:3, "creatinine"] = "haemolysed"
    set_up(tab, table, "worded")
    tab.press("Treat words as not measured")
    tab.page.get_by_label("More about age").click()
    tab.page.get_by_role("textbox", name="Values that mean not measured").fill("0, 999")
    declared = {"age": {"missing_values": ["0", "999"]}, "creatinine": {"words_missing": True}}
    assert request_sent(tab)["columns"] == declared


def test_follow_up_is_offered_and_a_reload_keeps_the_whole_form(tab):
    random = np.random.default_rng(0)
    table = cohort().assign(
        followup_months=random.exponential(30, 300).round(1),
        outcome=random.choice(["alive", "relapse", "died"], 300),
    )
    set_up(tab, table, "timed", label="relapse")
    tab.press("Use followup_months as follow-up")
    assert "“alive” means censored" in tab.text("[data-slot=censoring]")
    tab.control("sex").uncheck()
    typed = {"Horizon": 24, "Most columns": 2, "Outcome rate in the population": 5}
    tab.enter({"Score already in use": "pressure", **typed, "Label of age": "Age in years"})
    tab.check_access()
    tab.page.reload()
    sent = request_sent(tab.wait_for("What should it predict?"))
    assert sent == sent | {
        "name": "timed",
        "time_column": "followup_months",
        "horizon": 24,
        "time_unit": "months",
        "competing_labels": ["died"],
        "max_columns": 2,
        "outcome_rate": 0.05,
        "existing_score": "pressure",
        "remedy": True,
        "features": ["age", "creatinine", "ward"],
        "columns": {"age": {"label": "Age in years"}},
    }


def test_an_end_date_is_offered_as_follow_up_with_its_start(tab):
    entered = pd.date_range("2020-01-01", periods=300)
    set_up(tab, cohort().assign(entered=entered, last_seen=entered.shift(400)), "dated")
    tab.press("Use last_seen as follow-up")
    assert tab.control("Start date").input_value() == "entered"


def test_a_workbooks_hidden_rows_are_asked_about(tab, tmp_path):
    with pd.ExcelWriter(tmp_path / "ward.xlsx", engine="openpyxl") as writer:
        cohort(40).to_excel(writer, index=False)
        writer.sheets["Sheet1"].row_dimensions[5].hidden = True
    tab.open("train", "Train a model").page.set_input_files("#file", tmp_path / "ward.xlsx")
    tab.press("Only the visible rows")
    assert "has 39 rows" in tab.wait_for("What should it predict?").text(".lead")


def test_a_name_in_use_is_asked_about_and_never_suggested(tab, server, model):
    set_up(tab, server.upload(cohort(), f"{model}.csv"), "x")
    assert tab.control("Model name").get_attribute("value") == f"{model}-2"
    tab.enter({"Model name": model, "Give the risk of": "well"})
    start(tab)
    expect(tab.page.get_by_role("dialog")).to_contain_text("This training predicts something else")
    tab.press("Choose another name")
    expect(tab.control("Model name")).to_be_focused()
    assert not any(url.endswith("/train") for url in tab.requests)
    start(tab)
    assert request_sent(tab, lambda tab: tab.press(f"Add a version to {model}"))["name"] == model


def test_the_form_outlives_a_cancelled_job_and_a_change_of_file(tab, server, dataset):
    set_up(tab, dataset, "patient-work")
    tab.control("sex").uncheck()
    tab.enter({"Label of age": "Age on admission", "Alert threshold": 20})
    with server.holding_jobs():
        with tab.page.expect_request("**/train") as first:
            start(tab)
        tab.wait_for("Training patient-work").check_access()
        tab.press("Cancel")
        tab.page.get_by_text("The training was cancelled.").wait_for()
    tab.follow("Back to the form")
    assert request_sent(tab.wait_for("What should it predict?")) == first.value.post_data_json

    tab.follow("Use another file")
    drop(tab, cohort(seed=1).drop(columns="pressure").to_csv(index=False))
    again = request_sent(tab.wait_for("What should it predict?"))
    assert "this file lacks pressure" in tab.text("[data-slot=warnings]")
    changed = {"dataset_id": again["dataset_id"], "features": ["age", "creatinine", "ward"]}
    assert again == first.value.post_data_json | changed
    assert again["dataset_id"] != dataset


def test_a_version_is_trained_again_with_all_its_options_promoted_and_deleted(tab, server, dataset):
    options = {"decision_threshold": 0.3, "max_noise_rate": 0.05, "seed": 7, "steps": 3}
    columns = {"age": {"direction": "increasing", "missing_values": [0.5, "n/k"]}}
    name = server.train(dataset, features=["age", "ward"], columns=columns, **options)
    tab.open(f"models/{name}", "version 1").follow("Change and train again")
    tab.control("creatinine").check()
    start(tab)
    tab.wait_for("version 2 Not live")
    first, second = (server.get(f"/models/{name}", version=n)["options"] for n in (1, 2))
    assert second == first | {"features": ["age", "creatinine", "ward"]}

    for button, live in (("Promote version 2", 2), ("Roll back to version 1", 1)):
        tab.press(button)
        tab.press("Make it live")
        tab.wait_for(f"version {live} Live")
        assert server.get(f"/models/{name}")["live_version"] == live
    tab.press("Delete version 2")
    tab.press("Delete the version")
    expect(tab.page.get_by_role("link", name="Version 2")).to_have_count(0)
    server.get(f"/models/{name}", 404, version=2)
    tab.press("Delete this model")
    tab.press("Cancel")
    server.get(f"/models/{name}")
    tab.press("Delete this model")
    tab.press("Delete the model")
    tab.page.wait_for_url("**/#/models")
    server.get(f"/models/{name}", 404)


def test_an_upload_can_be_deleted(tab, server):
    doomed = server.upload(cohort(40), "mistake.csv")
    tab.open("train", "Train a model").press("Delete mistake.csv")
    tab.press("Delete the file")
    tab.page.get_by_text("Deleted mistake.csv.").wait_for()
    server.get(f"/datasets/{doomed}", 404)


def test_a_second_file_replaces_one_that_is_still_on_its_way(tab):
    tab.open("train", "Train a model").page.route("**/datasets", lambda _: None, times=1)
    with tab.page.expect_request("**/datasets"):
        drop(tab, cohort(40).to_csv(index=False), "first.csv")
    drop(tab, cohort(50).to_csv(index=False), "second.csv")
    assert "second.csv has 50 rows" in tab.wait_for("What should it predict?").text(".lead")


def test_a_refused_file_can_be_corrected_and_chosen_again(tab, tmp_path):
    path = tmp_path / "ward.csv"

    def choose(text):
        path.write_text(text)
        with tab.page.expect_file_chooser() as chooser:
            tab.page.locator("#file").click()
        chooser.value.set_files(path)

    tab.open("train", "Train a model")
    choose("age,outcome\n61,sick\n70,well,extra\n55,well\n")
    tab.page.locator(".grave").wait_for()
    tab.refused(422)
    assert "line 3" in tab.text(".grave").lower()
    choose("age,outcome\n61,sick\n70,well\n55,well\n")
    assert "ward.csv has 3 rows" in tab.wait_for("What should it predict?").text(".lead")


def test_a_refused_training_keeps_the_form_and_marks_the_field(tab, dataset):
    set_up(tab, dataset, "no spaces allowed")
    start(tab)
    tab.page.locator("#name[aria-invalid]:focus").wait_for()
    assert "Use only letters" in tab.notes("Model name")
    assert tab.control("Outcome column").input_value() == "outcome"


def test_names_and_levels_stay_text(tab):
    script, image, bold = "<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<b>ill</b>"
    table = cohort()[["age", "ward", "outcome"]].replace({"icu": image, "sick": bold})
    table.columns = [script, "__proto__", "<i>end</i>"]
    set_up(tab, table, "markup", "<i>end</i>", bold)
    assert script in tab.text(".columns")
    start(tab)
    tab.wait_for("How well it predicts")
    assert bold in tab.text(".lead")
    assert tab.page.locator("main :is(script, img, b, i)").count() == 0
    tab.open("predict/markup", "This patient")
    answer = tab.assess({script: 80, "proto": image})
    assert answer["risk_if_known"] is None
    assert script in tab.text(".result")
    assert bold in tab.text(".result")
    assert tab.page.locator("main :is(script, img, b, i)").count() == 0
