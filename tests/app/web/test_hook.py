"""Setting, trying and removing a hook on the page."""

import json

from tests.app.records.charts import CREATININE, HOOK, SEPSIS, SYSTOLIC, bundle, chart
from tests.cohort import PATIENT


def give_record(tab, content):
    file = {"name": "record.json", "mimeType": "application/json", "buffer": content.encode()}
    tab.page.get_by_label("Record", exact=True).set_input_files(file)
    tab.press("Show the card")


def test_a_hook_is_written_tried_saved_and_removed(tab, server, model):
    def source(column, kind, **values):
        group = tab.page.get_by_role("group", name=column)
        group.get_by_label(column).select_option(kind)
        for label, value in values.items():
            control = group.get_by_label(label)
            (control.select_option if label.endswith("sent") else control.fill)(value)

    tab.open(f"models/{model}", model).follow("Record systems")
    tab.wait_for("The hook")
    tab.enter({"Title": "<i>Kidney</i>"})
    source("age", "age")
    source("sex", "gender")
    source("creatinine", "observation", Codes=CREATININE, UCUM="mg/dL")
    source("pressure", "observation", Codes=SYSTOLIC, UCUM="mm[Hg]")
    source("ward", "condition", Codes=SEPSIS, present="icu", absent="medical")

    give_record(tab, "age,sex")
    tab.page.get_by_text("not a FHIR Bundle").wait_for()
    give_record(tab, json.dumps(bundle(*chart())))
    tab.wait_for("<i>Kidney</i>: ")
    assert server.predict(model, PATIENT)["rule"]["text"] in tab.text(".cds-card")
    server.get(f"/models/{model}/hook", 404)
    tab.check_access()
    tab.enter({"Title": "Kidney"})
    assert tab.page.locator(".cds-card").count() == 0
    tab.page.reload()
    tab.page.get_by_text("changes that you have not saved").wait_for()

    tab.press("Save the hook")
    tab.wait_for("The hook is set")
    saved = server.get(f"/models/{model}/hook")["columns"]
    assert (saved["ward"], saved["sex"]) == (HOOK["columns"]["ward"], HOOK["columns"]["sex"])
    tab.press("Remove the hook")
    tab.press("Remove it")
    tab.page.get_by_role("heading", name="The hook is set").wait_for(state="detached")
    server.get(f"/models/{model}/hook", 404)


def test_saving_changes_nothing_unasked_and_a_fault_stands_by_its_column(tab, server, model):
    before = server.call("PUT", f"/models/{model}/hook", json=HOOK)
    tab.open(f"hook/{model}", "The hook is set")
    tab.press("Save the hook")
    tab.page.get_by_text("The hook is saved.").wait_for()
    assert server.get(f"/models/{model}/hook") == before
    ward = tab.page.get_by_role("group", name="ward")
    ward.get_by_label("ward").select_option("age")
    tab.press("Save the hook")
    ward.get_by_text("is a category").wait_for()
    tab.refused(422)
    ward.get_by_label("Counted in").select_option("days")
    assert ward.get_by_text("is a category").count() == 0
    server.call("DELETE", f"/models/{model}/hook", 204)


def test_a_second_admins_save_shows_the_conflict_and_undoes_nothing_unasked(tab, server, model):
    path = f"/models/{model}/hook"
    server.call("PUT", path, json=HOOK)
    tab.open(f"hook/{model}", "The hook is set").enter({"Title": "Mine"})
    server.call("PUT", path, json=HOOK | {"title": "Other"})
    tab.press("Save the hook")
    tab.page.get_by_text("Someone else has changed the hook").wait_for()
    tab.refused(412)
    assert tab.text(".problem tbody") == "Title Other Mine"
    assert server.get(path)["title"] == "Other"
    tab.press("Save mine in its place")
    tab.page.get_by_text("The hook is saved.").wait_for()
    assert server.get(path)["title"] == "Mine"
    server.call("DELETE", path, 204)
