// A version's monitor, with its ledger and the outcomes that are linked to it.

import { call, get, getText, modelPath, remove, withQuery } from "../api.js";
import { address, announce, download, failure, fill, h, heading, linkButton, shown, table } from "../dom.js";
import { actingButton, ask, askingButton, field, onSubmit, optionField, select, submission } from "../forms.js";
import { chance, list, moment, plural } from "../wording.js";

const LENGTHS = [["day", "Day"], ["week", "Week"], ["month", "Month"]];

export async function monitorScreen(model, { refresh, kept }) {
  const view = () => get(withQuery(modelPath(model.name, model.version, "/monitor/view"), { period: kept.period }));
  const found = await view();
  const isOn = found.keep_days !== null;
  const isLive = model.version === model.live_version;
  const others = model.versions.filter((other) => other.version !== model.version).reverse();

  const period = select(LENGTHS, { onchange: showBy });
  period.value = found.period;
  const problem = h("div.problem", { role: "alert" });
  const slots = {
    period: h("div.period", field("period", "Show by", period), problem),
    revise: h("div.actions", linkButton("Revise this version", address("revise", model))),
  };
  const figures = h("div", shown(found.tree, slots));

  async function showBy() {
    const wanted = (kept.period = period.value);
    fill(problem);
    const again = await view().catch((error) => void fill(problem, failure(error.message)));
    if (!again || wanted !== period.value) return;
    const hadFocus = document.activeElement === period;
    fill(figures, shown(again.tree, slots));
    if (hadFocus) period.focus();
  }

  return h("div.monitor",
    heading("Monitor of ", model),
    isOn && others.length > 0 && h("p.lead", "Each version is watched apart. See also ",
      others.map((other, index) => [index ? ", " : "", h("a", { href: `#/monitor/${model.name}/${other.version}` }, `version ${other.version}`)]), "."),
    figures,
    h("div.halves", isOn && [outcomesForm(isLive ? model : await get(modelPath(model.name)), kept, refresh), encounterForm(model, refresh)]),
    ledgerForm(model, found.keep_days, refresh));
}

const said = ({ matched, unmatched, ambiguous, blank_rows: blank }) => [
  `Linked ${plural(matched, "outcome")}.`,
  unmatched > ambiguous && `The ledger has no answer for ${plural(unmatched - ambiguous, "reference")}.`,
  ambiguous > 0 && `Passed over ${plural(ambiguous, "id")} of both an encounter and a patient: write Encounter/ID or Patient/ID.`,
  blank > 0 && `Passed over ${plural(blank, "row")} with a blank.`,
].filter(Boolean).join(" ");

const either = (names) => [...new Set(names)].filter(Boolean).map((one) => `“${one}”`).join(" or ");

/** model: the live version, whose labels the file must have. */
function outcomesForm(model, kept, refresh) {
  const file = h("input", { name: "file", type: "file", required: true });
  const usual = { reference_column: ["reference", model.options.id_column], label_column: ["label", model.target] };
  if (model.horizon) usual.time_column = ["time", !model.options.start_column && model.options.time_column];
  const labels = either([model.positive_label, ...(model.competing_labels ?? []), model.censored_label ?? model.negative_label]);
  const time = model.horizon ? `, and the ${model.time_unit ?? "time"} from its answer to the end of follow-up` : "";
  const form = h("form.panel",
    h("h2", "Add outcomes"),
    field("outcomes-file", "File of outcomes", file, `A row for each encounter, with ${labels}${time}. The file is not kept.`),
    h("div.grid", Object.entries(usual).map(([name, names]) =>
      optionField(name, h("input", { autocomplete: "off" }), `If its column is not ${either(names)}.`))),
    submission("Link outcomes"),
    kept.linked && h("p.linked", kept.linked));
  kept.linked = null;

  onSubmit(form, async () => {
    const upload = new FormData();
    for (const [name, given] of new FormData(form)) if (given !== "") upload.append(name, given.trim?.() ?? given);
    const linked = (kept.linked = said(await call("POST", modelPath(model.name, null, "/outcomes/file"), upload)));
    await refresh();
    document.querySelector(".linked")?.scrollIntoView({ block: "center" });
    announce(linked);
  }, { busy: "Linking…" });
  return form;
}

const DAYS = { days: 1, months: 30.5, years: 365 };

function ledgerForm(model, keepDays, refresh) {
  const path = modelPath(model.name, null, "/ledger");
  const isOn = keepDays !== null;
  const usual = DAYS.years + Math.ceil((model.horizon ?? 0) * (DAYS[model.time_unit] ?? 0));
  const days = h("input", { name: "keep_days", type: "number", min: 1, max: 36500, required: true, value: keepDays ?? Math.min(usual, 36500) });
  const save = async () => download(await getText(`${path}/entries`), `${model.name}-ledger.csv`);
  const ending = { question: "Turn the ledger off?", consequence: "Its entries, outcomes and counts are deleted, for every version.", verb: "Turn off and delete" };
  const form = h("form.panel",
    h("h2", isOn ? "The ledger" : "This model keeps no ledger"),
    h("p.prose",
      "A ledger records each answer: when it was given and to which key, the version, the risk, the prediction, ",
      "the rule’s columns and the warnings. It keeps no patient’s values, only counts of them, ",
      "and a reference only as a keyed hash. The monitor needs it."),
    field("keep-days", "Days to keep an answer", days, "Long enough for its outcome to arrive."),
    submission(isOn ? "Save" : "Turn the ledger on",
      isOn && actingButton("Download as CSV", save),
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

function encounterForm(model, refresh) {
  const reference = h("input", { name: "reference", required: true, maxlength: 200, autocomplete: "off" });
  const result = h("div", { role: "status" });
  const post = (action, asked) => call("POST", modelPath(model.name, null, `/ledger/${action}`), asked);
  const form = h("form.panel", { oninput: () => fill(result) },
    h("h2", "Look up an encounter"),
    field("reference", "Reference", reference, "As it was sent with the patient."),
    submission("Look up"),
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
