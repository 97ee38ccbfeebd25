// Another threshold or horizon, or a recalibration on a local table, as a new version.

import { Refusal, call, get, modelPath, remove } from "../api.js";
import { address, fill, h, heading, warning } from "../dom.js";
import { dropDraft, keepTyping } from "../drafts.js";
import { ask, choice, field, onSubmit, percentField, shareOf, submission } from "../forms.js";
import { localTable } from "../local-table.js";
import { tableForm } from "../table-form.js";
import { OPTIONS, count, number, percent, threshold } from "../wording.js";
import { isActive } from "./jobs.js";

const NEARLY_ALL = 0.98;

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

/** Run a job to its end, so that a failure is shown in the form that asked for it. */
async function done(name, route, body) {
  let job = await call("POST", modelPath(name, null, route), body);
  while (isActive(job)) job = await get(`jobs/${job.id}?wait=10`);
  if (job.status !== "succeeded") throw new Refusal({ ...job.error, detail: job.error?.message ?? "The job was cancelled." });
  return job;
}

/** Measure a version on a table, and ask whether its share of alerts is the one that was meant. */
async function isMeant(name, local, wanted, recalibrate, isCurrent) {
  const job = await done(name, "/evaluate", local);
  const path = `jobs/${job.id}/evaluation`;
  const { stops } = await get(`${path}/view`).finally(() => remove(path));
  const [now, after] = ["now", "recalibrated"].map((part) => stops.map((stop) => stop[part]).filter(Boolean));
  const recalibrates = recalibrate && after.length > 0;
  return isCurrent() && ask("Is this the share of alerts that you mean?", [
    forecast(recalibrates ? after : now, wanted),
    recalibrates && !wanted.min_sensitivity &&
      h("p", `Without recalibrating, the same threshold would alert ${count(Math.round(1000 * yieldAt(now, wanted).alerts))}.`),
  ], [[false, "Go back"], [true, "Yes, add it", "primary"]]);
}

export async function reviseScreen(model, { isCurrent, entry }) {
  const view = await get(modelPath(model.name, model.version, "/view"));
  const table = localTable(model);
  const preview = h("div.forecast", { role: "status" });
  const order = h("fieldset.panel", { hidden: true },
    h("h2", "2. Say what the table holds"),
    table.element,
    choice("checkbox", "recalibrate", "on", true, "Recalibrate the risks on it",
      "Every risk then changes, so the same threshold alerts another share of patients. Otherwise the table only sets and measures the threshold."));
  const form = h("form.revise", { autocomplete: "off" },
    order,
    h("fieldset.panel",
      h("div.halves",
        h("fieldset",
          h("legend", "When to alert"),
          choice("radio", "decide", "keep", true, `Keep the threshold of ${threshold(model.decision_threshold)}`),
          choice("radio", "decide", "decision_threshold", false, "From another risk"),
          percentField("decision_threshold", "Such as 15", true),
          choice("radio", "decide", "min_sensitivity", false, "So as to catch a share of the cases"),
          percentField("min_sensitivity", "Such as 90", true),
          preview),
        h("div.stack",
          model.horizon && field("horizon", `${OPTIONS.horizon}${model.time_unit ? ` (${model.time_unit})` : ""}`,
            h("input", { name: "horizon", type: "number", min: 0, step: "any", value: model.horizon }), "The time by which the risk is given."),
          percentField("outcome_rate", "Only if the table was sampled by outcome: the local one, or else training’s."),
          field("reason", "Reason", h("input", { name: "reason", maxlength: 2000 }), "It goes into the model’s history and its report."),
          choice("checkbox", "promote", "on", false, "Make it live at once", "Otherwise it waits until you promote it."))),
      submission("Add the version")));
  const controls = form.elements;
  const changes = () => ({
    decision_threshold: shareOf(controls.decision_threshold),
    min_sensitivity: shareOf(controls.min_sensitivity),
    horizon: model.horizon && Number(controls.horizon.value) !== model.horizon ? Number(controls.horizon.value) || null : null,
    outcome_rate: shareOf(controls.outcome_rate),
  });
  const wanted = () => ({ ...changes(), decision_threshold: changes().decision_threshold ?? model.decision_threshold });

  function showWhatApplies() {
    order.disabled = order.hidden;
    for (const share of [controls.decision_threshold, controls.min_sensitivity]) {
      share.disabled = share.closest(".field").hidden = controls.decide.value !== share.name;
    }
    const { horizon, outcome_rate: rate } = changes();
    if (!horizon && !order.hidden) fill(preview, h("p", "The share of alerts on the local table is shown before the version is made."));
    else if (horizon || rate) fill(preview, h("p", "That changes every risk. The new version’s card will show its share of alerts: see it before you make it live."));
    else fill(preview, view.stops.length > 0 && forecast(view.stops.map((stop) => stop.now), wanted()));
  }

  const upload = await tableForm(model, entry, { hint: "Patients that the model has not seen, with their outcomes", order, offer: table.offer });
  const draft = address("revise", model);
  keepTyping(form.lastElementChild, draft);
  showWhatApplies();
  onSubmit(form, async () => {
    if (order.hidden && upload.elements.file.value) throw new Refusal({ detail: "The local table has not been read. See above." });
    const ofTable = !order.hidden && { dataset_id: upload.elements.dataset_id.value, ...table.request() };
    const local = { version: model.version, outcome_rate: changes().outcome_rate, ...ofTable };
    const recalibrate = controls.recalibrate.checked;
    if (!order.hidden && !changes().horizon && !(await isMeant(model.name, local, wanted(), recalibrate, isCurrent))) return;
    const job = await done(model.name, "/revise", { ...changes(), ...local, recalibrate, reason: controls.reason.value, promote: controls.promote.checked });
    dropDraft(draft);
    if (isCurrent()) location.hash = address("models", job.model);
  }, { busy: "Working…", controlOf: table.controlOf });
  return h("div", { oninput: showWhatApplies, onchange: showWhatApplies },
    heading("Revise ", model),
    h("p.lead", `This adds a version without training again. Version ${model.version} stays as it is.`),
    h("details", { open: !order.hidden }, h("summary", "Use a local table, to recalibrate or to set the threshold on"), upload),
    form);
}
