// Another threshold or horizon, or a recalibration on a local table, as a new version.

import { Refusal, call, get, modelPath, remove } from "../api.js";
import { localTable, percentField, shareOf } from "../card/local-table.js";
import { ask } from "../dialog.js";
import { breakable, fill, h, warning } from "../dom.js";
import { dropDraft, keepTyping } from "../drafts.js";
import { count, moment, number, percent, plural, threshold } from "../format.js";
import { field, onSubmit, options } from "../forms.js";
import { later } from "../later.js";
import { OPTIONS } from "../plain.js";

const UPLOAD = "(upload)"; // no dataset's id has brackets
const NEARLY_ALL = 0.98;

const choice = (type, name, value, checked, label, hint) =>
  h("label.choice", h("input", { type, name, value, checked }), h("span", label, hint && h("span.hint", hint)));

/** The shares of patients who are alerted, and of cases who are caught, between the two nearest stops of a decision curve. */
function yieldAt(stops, { decision_threshold: level, min_sensitivity: sensitivity }) {
  const cases = stops[0].caught + stops[0].missed;
  const curve = [{ threshold: 0, alerts: 1, caught: cases }, ...stops, { threshold: 1, alerts: 0, caught: 0 }];
  const past = (stop) => (sensitivity ? sensitivity * cases - stop.caught : stop.threshold - level);
  const next = curve.findIndex((stop) => past(stop) > 0);
  const [left, right] = next > 0 ? curve.slice(next - 1, next + 1) : [curve.at(-1), curve.at(-1)];
  const between = (part) => left[part] + (right[part] - left[part]) * (past(left) / (past(left) - past(right)) || 0);
  return { alerts: between("alerts"), caught: between("caught") / cases };
}

function forecast(stops, wanted) {
  const { alerts, caught } = yieldAt(stops, wanted);
  const text = `About ${count(Math.round(1000 * alerts))} of every 1,000 patients would get an alert, catching ${percent(caught)} of the cases.`;
  if (alerts < NEARLY_ALL || !(wanted.decision_threshold < 0.01)) return h("p", text);
  return warning(text, ` The field takes a percentage: for ${threshold(100 * wanted.decision_threshold)}, type ${number(1e4 * wanted.decision_threshold)}.`);
}

export async function reviseScreen({ name, version, isCurrent }) {
  const model = await get(modelPath(name, version));
  const [view, uploads] = await Promise.all([get(modelPath(model.name, model.version, "/view")), get("datasets?limit=30")]);
  const entry = (one) => [one.id, `${one.filename || one.id}: ${plural(one.rows, "row")}, ${moment(one.created_at)}`];
  const tables = uploads.items.filter(({ id }) => id !== model.dataset_id).map(entry);
  const table = localTable(model);
  const [preview, mapping] = [h("div.forecast", { role: "status" }), h("div")];
  const form = h("form.revise", { autocomplete: "off" },
    h("h1", "Revise ", breakable(model.name), `, version ${model.version}`),
    h("p.lead", "This adds a version without training again. ",
      h("a", { href: `#/models/${model.name}/${model.version}` }, `Version ${model.version}`), " stays as it is."),
    h("div.panel.halves",
      h("fieldset",
        h("legend", "When to alert"),
        choice("radio", "decide", "keep", true, `Keep the threshold of ${threshold(model.decision_threshold)}`),
        choice("radio", "decide", "decision_threshold", false, "From another risk"),
        percentField("decision_threshold", "Such as 15", true),
        choice("radio", "decide", "min_sensitivity", false, "So as to catch a share of the cases"),
        percentField("min_sensitivity", "Such as 90", true),
        preview),
      h("div.stack",
        model.horizon
          ? field("horizon", `${OPTIONS.horizon}${model.time_unit ? ` (${model.time_unit})` : ""}`,
            h("input", { name: "horizon", type: "number", min: 0, step: "any", value: model.horizon }), "The time by which the risk is given.")
          : field("rate", `${OPTIONS.outcome_rate} (%)`, h("input", { name: "rate", type: "number", min: 0, max: 100, step: "any" }),
            "Only if the training table was sampled by outcome."),
        field("dataset_id", "Local table",
          h("select", { name: "dataset_id" }, options([["", "None"], [UPLOAD, "Upload a file…"], ...tables])),
          "Patients that the model has not seen, with their outcomes. The new version’s figures are then from them."),
        field("file", "File", h("input", { name: "file", type: "file", required: true })),
        choice("checkbox", "recalibrate", "on", true, "Recalibrate the risks on it",
          "Every risk then changes, so the same threshold alerts another share of patients. Otherwise the table only sets and measures the threshold."))),
    mapping,
    h("div.panel",
      h("div.halves",
        field("reason", "Reason", h("input", { name: "reason", maxlength: 2000 }), "It goes into the model’s history and its report."),
        choice("checkbox", "promote", "on", false, "Make it live at once", "Otherwise it waits until you promote it.")),
      h("div.problem", { role: "alert" }),
      h("button.primary", "Add the version")));
  const controls = form.elements;
  const tableId = () => (controls.dataset_id.value === UPLOAD ? "" : controls.dataset_id.value);
  const changes = () => ({
    decision_threshold: shareOf(controls.decision_threshold),
    min_sensitivity: shareOf(controls.min_sensitivity),
    horizon: model.horizon && Number(controls.horizon.value) !== model.horizon ? Number(controls.horizon.value) || null : null,
    outcome_rate: model.horizon ? null : shareOf(controls.rate),
  });
  const wanted = () => ({ ...changes(), decision_threshold: changes().decision_threshold ?? model.decision_threshold });

  function showWhatApplies() {
    const source = controls.dataset_id.value;
    const applies = { file: source === UPLOAD, recalibrate: source, ...(!model.horizon && { rate: !source }) };
    for (const share of ["decision_threshold", "min_sensitivity"]) applies[share] = controls.decide.value === share;
    for (const [control, isOn] of Object.entries(applies)) {
      controls[control].disabled = controls[control].closest(".field, .choice").hidden = !isOn;
    }
    const { horizon, outcome_rate: rate } = changes();
    if (horizon || rate) fill(preview, h("p", "That changes every risk. The new version’s card will show its share of alerts: see it before you make it live."));
    else if (source) fill(preview, h("p", "The share of alerts on the local table is shown before the version is made."));
    else fill(preview, view.stops.length > 0 && forecast(view.stops.map((stop) => stop.now), wanted()));
  }

  async function upload() {
    const body = new FormData();
    body.set("file", controls.file.files[0]);
    const dataset = await call("POST", "datasets", body);
    controls.dataset_id.append(...options([entry(dataset)]));
    controls.dataset_id.value = dataset.id;
    controls.dataset_id.focus(); // the file's field is about to go
    showWhatApplies();
    return dataset;
  }

  const showMapping = (dataset) =>
    fill(mapping, dataset && later(dataset.then(table.offer), () => h("div.panel", h("h2", "What the local table holds"), table.element)));
  const showChosen = () => showMapping(tableId() ? get(`datasets/${encodeURIComponent(tableId())}`) : null);

  /** Measure the version on the table, and ask whether its share of alerts is the one that was meant. */
  async function isMeant(local) {
    let job = await call("POST", modelPath(model.name, null, "/evaluate"), local);
    while (["queued", "running"].includes(job.status)) job = await get(`jobs/${job.id}?wait=10`);
    if (job.status !== "succeeded") throw new Refusal({ ...job.error, detail: job.error?.message ?? "The job was cancelled." });
    const path = `jobs/${job.id}/evaluation`;
    const { stops } = await get(`${path}/view`).finally(() => remove(path));
    const [now, after] = ["now", "recalibrated"].map((part) => stops.map((stop) => stop[part]).filter(Boolean));
    const recalibrates = controls.recalibrate.checked && after.length > 0;
    return isCurrent() && ask("Is this the share of alerts that you mean?", [
      forecast(recalibrates ? after : now, wanted()),
      recalibrates && !wanted().min_sensitivity &&
        h("p", `Without recalibrating, the same threshold would alert ${count(Math.round(1000 * yieldAt(now, wanted()).alerts))}.`),
    ], [[false, "Go back"], [true, "Yes, add it", "primary"]]);
  }

  const draft = `revise/${model.name}/${model.version}`;
  keepTyping(form, draft);
  form.addEventListener("input", showWhatApplies);
  controls.dataset_id.addEventListener("change", showChosen);
  controls.file.addEventListener("click", () => (controls.file.value = "")); // or the same file, corrected, is no change
  controls.file.addEventListener("change", () => controls.file.files.length && showMapping(upload()));
  showWhatApplies();
  showChosen();
  onSubmit(form, async () => {
    const local = { version: model.version, ...(tableId() && { dataset_id: tableId(), ...table.request() }) };
    if (tableId() && !changes().horizon && !(await isMeant(local))) return;
    const job = await call("POST", modelPath(model.name, null, "/revise"), {
      ...changes(),
      ...local,
      recalibrate: controls.recalibrate.checked,
      reason: controls.reason.value,
      promote: controls.promote.checked,
    });
    dropDraft(draft);
    if (isCurrent()) location.hash = `#/jobs/${job.id}`;
  }, { busy: "Working…", controlOf: (path) => table.controlOf(path) ?? controls.namedItem(path) ?? (path === "outcome_rate" ? controls.rate : null) });
  return form;
}
