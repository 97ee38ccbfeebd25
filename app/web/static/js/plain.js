// The service's messages name the API's fields. Here they get the names of the page's controls.

export const OPTIONS = {
  header_row: "Line with the column names",
  positive_label: "Give the risk of",
  id_column: "Column that names each row",
  group_column: "Column that names each patient",
  report_by: "Compare groups by",
  validate_by: "Validate by",
  max_noise_rate: "Rows that may be wrong",
  decision_threshold: "Alert threshold",
  min_sensitivity: "Sensitivity",
  sparsity: "Variables in a rule",
  class_terms: "Variables that define a class",
  missing_values: "Values that mean not measured",
  target: "Outcome column",
  type: "Type",
  exact: "Keep every spelling apart",
  known_in_advance: "Known at the time of prediction",
  min: "Refuse values under",
  max: "Refuse values over",
  unit: "Unit",
  direction: "As the value rises, the risk",
  words_missing: "Words mean not measured",
  hidden_rows: "Hidden rows",
  remedy: "Set aside what looks wrong",
  encoding: "Encoding",
  separator: "Separator",
  decimal: "Decimal mark",
  sheet: "Workbook sheet",
  by: "Also by each level of",
  compare_with: "Compare with",
  mapping: "Columns of this table",
  reference_column: "Column of references",
  label_column: "Column of outcomes",
  dataset_id: "Table",
  time_column: "Follow-up",
  start_column: "Start date",
  horizon: "Horizon",
  time_unit: "Unit of time",
  competing_labels: "Competing events",
  chart_lines: "Lines in the points chart",
  max_columns: "Most columns",
  existing_score: "Score already in use",
  outcome_rate: "Outcome rate in the population",
};
const UNLABELLED = { exclude: "its tick box", features: "the tick boxes" };
export const SHARES = ["decision_threshold", "min_sensitivity", "max_noise_rate", "outcome_rate"]; // the page takes percentages

const SCREENS = {
  "GET /models": "Models",
  "GET /jobs": "Scores and jobs",
  "GET /datasets": "Train",
  "POST /datasets": "Train",
  "POST /train": "Train",
  "POST /robust-train": "Train",
  "POST /models/{name}/revise": "Revise",
  "POST /models/{name}/score": "Score a table",
  "POST /models/{name}/evaluate": "Evaluate",
  "POST /models/{name}/outcomes": "Monitor",
  "PUT /models/{name}/ledger": "Monitor",
  "PUT /models/{name}/hook": "Record systems",
};

/** A warning or a refusal, with the page's names for the options and routes among its parts. */
export const worded = ({ parts, message }) => (parts?.length ? parts.map(word).join("") : message);

function word({ kind, text, name, value }) {
  if (kind === "route" && SCREENS[name]) return `“${SCREENS[name]}”`;
  if (kind === "value") return inItsUnit(name, value);
  if (kind === "option" && UNLABELLED[name]) return UNLABELLED[name];
  if (kind !== "option" || !OPTIONS[name]) return text;
  return `“${OPTIONS[name]}”${value === null ? "" : ` set to ${inItsUnit(name, value)}`}`;
}

const inItsUnit = (name, value) => (SHARES.includes(name) ? `${Number((100 * value).toPrecision(12))}%` : value);
