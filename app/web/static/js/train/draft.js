// The training form's content. It outlives the form, so that a failed job or another file loses nothing.

import { draftAt, keepDraft } from "../drafts.js";
import { SHARES, asPercentage, asShare } from "../wording.js";

const PARTS = ["target", "id_column", "group_column", "report_by", "validate_by", "time_column", "start_column", "existing_score"];
const TEXTS = ["name", "positive_label", "time_unit", ...PARTS];
const NUMBERS = ["sparsity", "class_terms", "seed", "horizon", "chart_lines", "max_columns"];
const OF_TABLE = [...PARTS, "features", "positive_label", "columns", "horizon", "time_unit", "competing_labels"];
const ON_FORM = new Set([...TEXTS, ...NUMBERS, ...SHARES, ...OF_TABLE, "dataset_id", "exclude", "remedy", "promote", "reason"]);
const DEFAULTS = { method: "tuned", standardize: true };

/**
 * Drafts by their dataset's id. Each is {route, request, unticked, leaks, others, parent}, and holds no patient's row.
 * others: the options that the form has no control for, by route. parent: the version that it started from.
 */
export const drafts = { get: (id) => draftAt(`train/${id}`), set: (id, draft) => keepDraft(`train/${id}`, draft) };

export const isLeak = (notice) => notice.code === "outcome_leak";

export function readDraft(form, rows, earlier) {
  const given = new FormData(form); // which leaves out the disabled controls
  const read = (names, convert) =>
    names.filter((name) => given.get(name)).map((name) => [name, convert(given.get(name))]);
  const names = (some) => some.map((row) => row.column.name);
  const declared = rows.map((row) => [row.column.name, row.declaration()]);
  return {
    ...earlier,
    route: given.get("kind"),
    request: {
      ...Object.fromEntries([...read(TEXTS, String), ...read(NUMBERS, Number), ...read(SHARES, asShare)]),
      features: names(rows.filter((row) => row.isUsed)),
      columns: Object.fromEntries(declared.filter(([, declaration]) => Object.keys(declaration).length)),
      competing_labels: given.getAll("competing_labels"),
      remedy: given.has("remedy"),
      promote: given.has("promote"),
      reason: given.get("reason"),
    },
    unticked: names(rows.filter((row) => !row.use.checked && row.type.value)),
  };
}

export function draftOf(model) {
  const route = model.kind === "robust" ? "robust-train" : "train";
  const others = Object.entries(model.options)
    .filter(([name, value]) => !ON_FORM.has(name) && value !== null && value !== DEFAULTS[name]);
  const { name, version, dataset_id, options } = model;
  // With a cap on the columns, those that the model did not choose were on offer all the same.
  const features = (options.max_columns && options.features) || model.columns.map((column) => column.name);
  const unused = options.max_columns && !options.features ? options.exclude : model.ignored_columns;
  return {
    route,
    request: { ...options, positive_label: model.positive_label, features, promote: false },
    unticked: unused.filter((column) => !features.includes(column)),
    leaks: model.card.warnings.filter(isLeak),
    others: { [route]: Object.fromEntries(others) },
    parent: { name, version, dataset_id },
  };
}

/** The outcome's levels must already be on offer. A column that this table lacks is passed over. */
export function restoreDraft(form, rows, { route, request, unticked, parent }, datasetId) {
  const controls = form.elements;
  for (const name of [...TEXTS, ...NUMBERS]) controls[name].value = request[name] ?? controls[name].defaultValue ?? "";
  for (const select of form.querySelectorAll("select")) if (select.selectedIndex < 0) select.value = "";
  for (const name of SHARES) if (request[name]) controls[name].value = asPercentage(request[name]);
  controls.kind.value = route;
  controls.decide.value = request.min_sensitivity ? "sensitivity" : "threshold";
  controls.screen.checked = route === "train" && Boolean(request.max_noise_rate);
  controls.remedy.checked = request.remedy ?? true;
  controls.promote.checked = request.promote;
  controls.reason.value = request.reason ?? "";
  const declared = new Map(Object.entries(request.columns));
  for (const row of rows) {
    const { name } = row.column;
    row.restore(declared.get(name) ?? {});
    if (request.features.includes(name)) {
      // An earlier version's column is taken as it was. In another file, identifiers need a new tick.
      if (parent?.dataset_id === datasetId) row.guessType();
      row.tick(true);
    }
    if (unticked.includes(name)) row.tick(false);
  }
}

/** The request to send. What is declared of a column that plays no part is left out. */
export function requestOf({ route, request, others }, dataset) {
  const used = new Set([...request.features, ...PARTS.map((name) => request[name])]);
  const columns = Object.entries(request.columns).filter(([name]) => used.has(name));
  return { ...others?.[route], ...request, columns: Object.fromEntries(columns), dataset_id: dataset.id };
}

export const tablePart = (request) => Object.fromEntries(OF_TABLE.map((name) => [name, request[name]]));
