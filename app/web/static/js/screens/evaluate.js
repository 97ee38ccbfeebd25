// The form that starts an evaluation.

import { call, get, modelPath } from "../api.js";
import { breakable, h } from "../dom.js";
import { field, onSubmit } from "../forms.js";
import { choose, primary, select, tableForm } from "../table-form.js";

const WAIT_SECONDS = 2; // a small table is done by then, and needs no progress bar
const MOST_LEVELS = 200;

export async function evaluateScreen({ name, version, isCurrent, kept }) {
  const model = await get(modelPath(name, version));
  const [target, by, patient] = ["target", "by", "group_column"].map((id) => select(id));
  const others = model.versions.map((one) => one.version).filter((number) => number !== model.version).reverse();
  const rival = select("compare_with", [["", "None"],
    ...others.map((number) => [number, `Version ${number}${number === model.live_version ? " (live)" : ""}`])]);
  const order = h("form.panel", { autocomplete: "off", hidden: true },
    h("h2", "2. Say what to measure"),
    h("div.grid",
      field("target", "Outcome column", target, `It holds “${model.positive_label}” or “${model.negative_label}”`),
      field("by", "Also by each level of", by, "Such as sex or site"),
      field("group_column", "Column that names each patient", patient, "If one patient can have several rows"),
      others.length > 0 && field("compare_with", "Compare with", rival, "On the same rows")),
    primary("Evaluate"));

  function offer(dataset) {
    choose(target, "Choose a column", dataset.columns.filter((column) => column.levels.length), model.target);
    choose(by, "None", dataset.columns.filter((column) => column.distinct <= MOST_LEVELS));
    choose(patient, "None", dataset.columns, model.options.group_column);
  }

  onSubmit(order, async () => {
    const given = [...new FormData(order)].filter(([, value]) => value);
    const request = { ...Object.fromEntries(given), compare_with: Number(rival.value) || null };
    const job = await call("POST", modelPath(model.name, null, "/evaluate"), { ...request, dataset_id: kept.datasetId, version: model.version, keep: true });
    const { status } = await get(`jobs/${job.id}?wait=${WAIT_SECONDS}`);
    if (isCurrent()) location.hash = `#/${status === "succeeded" ? "evaluation" : "jobs"}/${job.id}`;
  }, { busy: "Evaluating…" });
  target.required = true;

  return h("div",
    h("h1", "Evaluate ", breakable(model.name), `, version ${model.version}`),
    h("p.lead", "Measure it on patients that it has not learned from, beside ", h("a", { href: `#/models/${model.name}/${model.version}` }, "its own card"), "."),
    await tableForm(model, kept, { hint: "With the model’s columns, and each patient’s outcome", order, offer }),
    order);
}
