// The training form as a request, and an earlier request as the form.

import { rounded } from "../format.js";

const TEXTS = ["name", "target", "positive_label", "id_column", "group_column", "report_by"];
const COUNTS = ["sparsity", "class_terms"];
const PERCENTS = ["decision_threshold", "min_sensitivity", "max_noise_rate"];

export function readOrder(form, rows, dataset) {
  const given = new FormData(form); // which leaves out the disabled controls
  const read = (names, convert) =>
    names.filter((name) => given.get(name)).map((name) => [name, convert(given.get(name))]);
  const declared = rows.filter((row) => row.isUsed || row.column.name === given.get("target"));
  return {
    ...Object.fromEntries([
      ...read(TEXTS, String),
      ...read(COUNTS, Number),
      ...read(PERCENTS, (text) => rounded(text / 100, 12)),
    ]),
    dataset_id: dataset.id,
    features: rows.filter((row) => row.isUsed).map((row) => row.column.name),
    columns: Object.fromEntries(declared.map((row) => [row.column.name, row.declaration()])),
    promote: given.has("promote"),
  };
}

/** The outcome's levels must already be on offer. */
export function restoreOrder(form, rows, model) {
  const order = { ...model.options, positive_label: model.positive_label };
  const controls = form.elements;
  const robust = model.kind === "robust";
  for (const name of [...TEXTS, ...COUNTS]) if (order[name]) controls[name].value = order[name];
  for (const name of PERCENTS) if (order[name]) controls[name].value = rounded(100 * order[name], 12);
  controls.kind.value = robust ? "robust-train" : "train";
  controls.decide.value = order.min_sensitivity ? "sensitivity" : "threshold";
  const inputs = new Set(model.columns.map((column) => column.name));
  const declared = new Map([...Object.entries(order.columns), ...model.columns.map((c) => [c.name, c])]);
  for (const row of rows) {
    row.restore(declared.get(row.column.name) ?? {});
    row.tick(inputs.has(row.column.name));
  }
}
