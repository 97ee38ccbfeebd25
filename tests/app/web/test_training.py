"""The data team's screens."""

import pytest

from tests.app.web.tab import DESKTOP, PHONE
from tests.cohort import PATIENT, cohort

DROP = """(zone, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(tab, text, name="ward.csv"):
    tab.open("train", "Train a model").page.locator(".drop").evaluate(DROP, [name, text])


def set_up(tab, table, name, target="outcome", label="sick"):
    drop(tab, table.to_csv(index=False))
    tab.wait_for("What should it predict?")
    tab.enter({"Outcome column": target, "Give the risk of": label, "Model name": name})
    tab.page.get_by_label("Every ticked column is known").check()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_from_upload_to_explanation(new_tab, server, viewport):
    tab, name = new_tab(server, viewport=viewport), f"journey-{viewport['width']}"
    tab.open("train", "Train a model").check_access()
    table = cohort().assign(days_in_hospital=lambda rows: rows["age"] % 17)
    set_up(tab, table, name)
    assert "“icu”, “medical” and “surgical”" in tab.text(".columns")
    assert f"{table['pressure'].isna().sum()} missing" in tab.notes("pressure")
    assert not tab.control("mrn").is_checked()
    tab.control("days_in_hospital").uncheck()
    tab.enter({"Unit of creatinine": "mg/dl"})
    tab.check_access()

    tab.press("Start training")
    tab.wait_for("How well it predicts").check_access()
    model = server.get(f"/models/{name}")
    assert [column["name"] for column in model["columns"]] == list(PATIENT)
    assert f"{model['card']['performance']['auc']['estimate']:.3f}" in tab.text(".measures")
    for plot in ("ROC curves", "Calibration"):
        assert tab.page.get_by_role("img", name=plot).is_visible()

    tab.page.get_by_role("link", name="Assess a patient").click()
    assert tab.wait_for("This patient").page.get_by_label("creatinine (mg/dl)").is_visible()
    assert tab.assess(PATIENT) == server.predict(name, PATIENT)
    tab.check_access()
    tab.open("models", "Models").check_access()


def test_a_robust_model_lists_its_suspect_rows_worst_first(tab):
    table = cohort()
    table.loc[17, "creatinine"] = 190
    set_up(tab, table, "screened")
    tab.page.get_by_role("radio", name="Robust").check()
    tab.page.get_by_text("More options").click()
    tab.enter({"Column that names each row": "mrn", "Report suspect rows by": "ward"})
    tab.press("Start training")
    tab.wait_for("Suspect rows").check_access()
    rows = [row.split("\t") for row in tab.page.locator(".suspects tbody tr").all_inner_texts()]
    suspicions = [float(row[1]) for row in rows]
    assert suspicions == sorted(suspicions, reverse=True)
    assert "creatinine" in next(row[3] for row in rows if row[0] == table.loc[17, "mrn"])
    with tab.page.expect_download() as download:
        tab.press("Download all rows")
    assert len(download.value.path().read_text().splitlines()) == 1 + len(table)


def test_a_version_can_be_trained_again_promoted_and_rolled_back(tab, server, dataset):
    name = server.train(dataset, features=["age", "ward"], decision_threshold=0.3)
    tab.open(f"models/{name}", "version 1").page.get_by_text("Change and train again").click()
    tab.page.get_by_label("Every ticked column is known").check()
    tab.control("creatinine").check()
    tab.press("Start training")
    tab.wait_for("version 2 Not live")
    second = server.get(f"/models/{name}", version=2)
    assert [column["name"] for column in second["columns"]] == ["age", "creatinine", "ward"]
    assert second["decision_threshold"] == 0.3

    tab.page.on("dialog", lambda dialog: dialog.accept())
    for button, live in (("Promote version 2", 2), ("Roll back to version 1", 1)):
        tab.press(button)
        tab.wait_for(f"version {live} Live")
        assert server.get(f"/models/{name}")["live_version"] == live


def test_a_training_shows_its_progress_and_can_be_cancelled(tab, server, dataset):
    job = server.submit(dataset, method="paper")
    tab.open(f"jobs/{job['id']}", "Training").check_access()
    assert tab.page.get_by_role("progressbar").is_visible()
    tab.press("Cancel")
    tab.page.get_by_text("The training was cancelled.").wait_for()
    server.finish(job, "cancelled")


def test_a_file_that_cannot_be_read_gets_the_services_reason(tab):
    drop(tab, "age,outcome\n61,sick\n70,well,extra\n55,well\n")
    tab.page.locator(".grave").wait_for()
    tab.refused(422)
    assert "line 3" in tab.text(".grave").lower()


def test_a_refused_training_keeps_the_form_and_marks_the_field(tab):
    set_up(tab, cohort(), "no spaces allowed")
    tab.press("Start training")
    tab.page.locator("#name[aria-invalid]:focus").wait_for()
    tab.refused(422)
    assert tab.control("Outcome column").input_value() == "outcome"


def test_names_and_levels_stay_text(tab):
    script, image, bold = "<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<b>ill</b>"
    table = cohort()[["age", "ward", "outcome"]].replace({"icu": image, "sick": bold})
    table.columns = [script, "__proto__", "<i>end</i>"]
    set_up(tab, table, "markup", "<i>end</i>", bold)
    assert script in tab.text(".columns")
    tab.press("Start training")
    tab.wait_for("How well it predicts")
    assert bold in tab.text(".lead")
    tab.open("predict/markup", "This patient")
    answer = tab.assess({script: 80, "proto": image})
    assert not any(term["imputed"] for term in answer["rule"]["terms"])
    assert script in tab.text(".score")
    assert bold in tab.text(".legend")
    assert tab.page.locator("main :is(script, img, b, i)").count() == 0
