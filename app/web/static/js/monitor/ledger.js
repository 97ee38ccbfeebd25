// Turning the ledger on and off, exporting it, and one encounter's entries.

import { call, getText, modelPath, remove } from "../api.js";
import { ask, askingButton } from "../dialog.js";
import { announce, button, download, failure, fill, h, table } from "../dom.js";
import { chance, list, moment, plural } from "../format.js";
import { field, onSubmit } from "../forms.js";

const DAYS = { days: 1, months: 30.5, years: 365 };

export function ledgerForm(model, keepDays, refresh) {
  const path = modelPath(model.name, null, "/ledger");
  const isOn = keepDays !== null;
  const usual = DAYS.years + Math.ceil((model.horizon ?? 0) * (DAYS[model.time_unit] ?? 0));
  const days = h("input", { name: "keep_days", type: "number", min: 1, max: 36500, required: true, value: keepDays ?? Math.min(usual, 36500) });
  const problem = h("div.problem", { role: "alert" });

  const save = () => getText(`${path}/entries`).then(
    (csv) => download(csv, `${model.name}-ledger.csv`),
    (error) => fill(problem, failure(error.message)));

  const ending = { question: "Turn the ledger off?", consequence: "Its entries, outcomes and counts are deleted, for every version.", verb: "Turn off and delete" };
  const form = h("form.panel",
    h("h2", isOn ? "The ledger" : "This model keeps no ledger"),
    h("p.prose",
      "A ledger records each answer: when it was given and to which key, the version, the risk, the prediction, ",
      "the rule’s columns and the warnings. It keeps no patient’s values, only counts of them, ",
      "and a reference only as a keyed hash. The monitor needs it."),
    field("keep-days", "Days to keep an answer", days, "Long enough for its outcome to arrive."),
    problem,
    h("div.actions",
      h("button.primary", isOn ? "Save" : "Turn the ledger on"),
      isOn && button("Download as CSV", save),
      isOn && askingButton("Turn off", ending, () => remove(path).then(refresh))));

  onSubmit(form, async () => {
    const wanted = days.valueAsNumber;
    const choices = [[false, "Cancel"], [true, "Delete them", "danger"]];
    if (wanted < keepDays && !(await ask(`Delete the entries older than ${plural(wanted, "day")}?`, null, choices))) return;
    await call("PUT", path, { keep_days: wanted });
    await refresh();
    announce(`Answers are kept for ${plural(wanted, "day")}.`);
  });
  return form;
}

export function encounterForm(model, refresh) {
  const reference = h("input", { name: "reference", required: true, maxlength: 200, autocomplete: "off" });
  const result = h("div", { role: "status" });
  const post = (action, asked) => call("POST", modelPath(model.name, null, `/ledger/${action}`), asked);
  const form = h("form.panel", { oninput: () => fill(result) },
    h("h2", "Look up an encounter"),
    field("reference", "Reference", reference, "As it was sent with the patient."),
    h("div.problem", { role: "alert" }),
    h("div.actions", h("button.primary", "Look up")),
    result);

  onSubmit(form, async () => {
    const asked = { reference: reference.value };
    const { entries } = await post("lookup", asked);
    if (asked.reference !== reference.value) return;
    if (!entries.length) return fill(result, h("p", "The ledger has no answer with this reference."));
    const erasing = { question: "Erase this encounter?", consequence: "Its answers and its outcome are deleted from the ledger.", verb: "Erase" };
    fill(result,
      table("Answers for this encounter", ["Time", "Key", "Version", "Risk", "Prediction", "Rule on", "Warnings", "Outcome"],
        entries.map((entry) => [
          moment(entry.time), entry.key, entry.version, chance(entry.risk), entry.prediction,
          list(entry.rule_columns), list(entry.warnings.map((code) => code.replaceAll("_", " "))), entry.outcome,
        ])),
      h("div.actions", askingButton("Erase this encounter", erasing, async () => {
        const { erased } = await post("erase", asked);
        await refresh();
        announce(`Erased ${plural(erased, "answer")}.`);
      })));
  });
  return form;
}
