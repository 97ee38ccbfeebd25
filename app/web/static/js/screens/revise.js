// Another threshold, or a recalibration on a local table, as a new version.

import { call, get, modelPath, remove } from "../api.js";
import { breakable, h } from "../dom.js";
import { moment, plural, rounded, threshold } from "../format.js";
import { field, onSubmit, options } from "../forms.js";
import { OPTIONS } from "../plain.js";

const UPLOAD = "(upload)"; // no dataset's id has brackets

const choice = (type, name, value, checked, label, hint) =>
  h("label.choice", h("input", { type, name, value, checked }), h("span", label, hint && h("span.hint", hint)));

const percentField = (name, max) =>
  field(name, `${OPTIONS[name]} (%)`, h("input", { name, type: "number", min: 0, max, step: "any", required: true }));

export async function reviseScreen({ name, version, isCurrent }) {
  const [model, uploads] = await Promise.all([get(modelPath(name, version)), get("datasets?limit=30")]);
  const tables = uploads.items.filter(({ id }) => id !== model.dataset_id).map((one) =>
    [one.id, `${one.filename || one.id}: ${plural(one.rows, "row")}, ${moment(one.created_at)}`]);
  const form = h("form.revise",
    h("h1", "Revise ", breakable(model.name), `, version ${model.version}`),
    h("p.lead", "This adds a version without training again. ",
      h("a", { href: `#/models/${model.name}/${model.version}` }, `Version ${model.version}`), " stays as it is."),
    h("div.panel.halves",
      h("fieldset",
        h("legend", "When to alert"),
        choice("radio", "decide", "keep", true, `Keep the threshold of ${threshold(model.decision_threshold)}`),
        choice("radio", "decide", "decision_threshold", false, "From another risk"),
        percentField("decision_threshold", 100),
        choice("radio", "decide", "min_sensitivity", false, "So as to catch a share of the cases"),
        percentField("min_sensitivity", 100)),
      h("div.stack",
        field("dataset_id", "Local table",
          h("select", { name: "dataset_id" }, options([["", "None"], [UPLOAD, "Upload a file…"], ...tables])),
          "Patients that the model has not seen, with their outcomes. The new version’s figures are then from them."),
        field("file", "File", h("input", { name: "file", type: "file", required: true })),
        field("target", "Its outcome column", h("input", { name: "target", value: model.target, required: true })),
        choice("checkbox", "recalibrate", "on", true, "Recalibrate the risks on it",
          "Otherwise the table only sets and measures the threshold."))),
    h("div.panel",
      h("div.halves",
        field("reason", "Reason", h("input", { name: "reason", maxlength: 2000 }), "It goes into the model’s history and its report."),
        choice("checkbox", "promote", "on", false, "Make it live at once", "Otherwise it waits until you promote it.")),
      h("div.problem", { role: "alert" }),
      h("button.primary", "Add the version")));
  const controls = form.elements;

  function showWhatApplies() {
    const source = controls.dataset_id.value;
    const applies = { file: source === UPLOAD, target: source, recalibrate: source };
    for (const share of ["decision_threshold", "min_sensitivity"]) applies[share] = controls.decide.value === share;
    for (const [control, isOn] of Object.entries(applies)) {
      controls[control].disabled = controls[control].closest(".field, .choice").hidden = !isOn;
    }
  }

  async function upload() {
    const body = new FormData();
    body.set("file", controls.file.files[0]);
    return (await call("POST", "datasets", body)).id;
  }

  form.addEventListener("change", showWhatApplies);
  showWhatApplies();
  onSubmit(form, async () => {
    const given = new FormData(form);
    const share = (control) => (given.has(control) ? rounded(given.get(control) / 100, 12) : null);
    const uploaded = given.has("file") && (await upload());
    const job = await call("POST", modelPath(model.name, null, "/revise"), {
      version: model.version,
      decision_threshold: share("decision_threshold"),
      min_sensitivity: share("min_sensitivity"),
      dataset_id: uploaded || given.get("dataset_id") || null,
      target: given.get("target"),
      recalibrate: given.has("recalibrate"),
      reason: given.get("reason"),
      promote: given.has("promote"),
    }).catch(async (error) => {
      if (uploaded) await remove(`datasets/${uploaded}`);
      throw error;
    });
    if (isCurrent()) location.hash = `#/jobs/${job.id}`;
  }, { busy: "Sending…" });
  return form;
}
