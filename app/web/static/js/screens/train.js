import { call, get, modelPath } from "../api.js";
import { fill, fromTemplate, h, warning } from "../dom.js";
import { count, plural } from "../format.js";
import { onSubmit, options } from "../forms.js";
import { ColumnRow, columnList } from "../train/columns.js";
import { readOrder, restoreOrder } from "../train/order.js";

const ROLES = { id_column: "Row name", group_column: "Patient", target: "Outcome" };
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars" };

export async function trainScreen({ name, isCurrent }) {
  return trainingForm(await get(`datasets/${encodeURIComponent(name)}`), null, isCurrent);
}

/** The form as it was filled in for a version. */
export async function retrainScreen({ name, version, isCurrent }) {
  const model = await get(modelPath(name, version));
  return trainingForm(await get(`datasets/${model.dataset_id}`), model, isCurrent);
}

function trainingForm(dataset, earlier, isCurrent) {
  const form = fromTemplate("train-screen");
  const controls = form.elements;
  const slot = (name) => form.querySelector(`[data-slot=${name}]`);
  const notices = [...dataset.warnings, ...(earlier?.card.warnings ?? []).filter(isLeak)];
  const about = (name) => notices.filter((notice) => notice.feature === name);
  const rows = dataset.columns.map((column, index) => new ColumnRow(column, index, about(column.name)));

  fill(slot("file"), describeFile(dataset), " ", h("a", { href: "#/train" }, "Use another file"));
  fill(slot("warnings"), about(null).map((notice) => warning(notice.message)));
  fill(slot("columns"), columnList(rows));
  offerColumns(controls, dataset.columns);
  controls.name.value = suggestName(dataset.filename);
  controls.target.value = earlier?.target ?? "";
  offerLabels(controls, dataset.columns);
  if (earlier) restoreOrder(form, rows, earlier);

  function update() {
    if (controls.kind.value === "robust-train") controls.decide.value = "threshold";
    showWhatApplies(form);
    const roles = new Map(Object.entries(ROLES).map(([name, role]) => [controls[name].value, role]));
    for (const row of rows) row.update(roles.get(row.column.name));
    fill(slot("ticked"), `${plural(rows.filter((row) => row.isUsed).length, "column")} to learn from`);
  }
  update();
  form.addEventListener("change", update);
  controls.target.addEventListener("change", () => offerLabels(controls, dataset.columns));
  for (const button of form.querySelectorAll("[data-tick]")) {
    button.addEventListener("click", () => {
      for (const row of rows) row.tick(button.dataset.tick === "all");
      update();
    });
  }

  const rowOf = (field) => rows.find(({ column, isUsed }) => isUsed && column.name === field);
  onSubmit(form, async () => {
    const job = await call("POST", controls.kind.value, readOrder(form, rows, dataset));
    if (isCurrent()) location.hash = `#/jobs/${job.id}`;
  }, {
    busy: "Starting…",
    controlOf: (field) => rowOf(field)?.use ?? controls.namedItem(field),
  });
  return form;
}

const isLeak = (notice) => notice.code === "outcome_leak";

function describeFile({ filename, rows, columns, format, options: read }) {
  const how = [
    format,
    read.sheet && `sheet “${read.sheet}”`,
    read.encoding,
    read.separator && `separated by ${SEPARATORS[read.separator] ?? read.separator}`,
    read.decimal === "," && "decimal commas",
  ];
  const size = `${plural(rows, "row")} and ${plural(columns.length, "column")}`;
  return [h("strong", filename), ` has ${size} (${how.filter(Boolean).join(", ")}).`];
}

function suggestName(filename) {
  const stem = filename.replace(/\.\w+$/, "").replace(/[^\w.-]+/g, "-");
  return stem.replace(/^[._-]+/, "").slice(0, 64);
}

function offerColumns(controls, columns) {
  const choices = (some) => options(some.map(({ name }) => [name, name]));
  const group = (label, some) => some.length > 0 && h("optgroup", { label }, choices(some));
  fill(controls.target, options([["", "Choose a column"]]),
    group("With two values", columns.filter((column) => column.distinct === 2)),
    group("With more: mark the others as not measured, under Limits",
      columns.filter((column) => column.levels.length > 2)));
  for (const name of ["id_column", "group_column", "report_by"]) {
    fill(controls[name], options([["", "None"]]), choices(columns));
  }
}

function offerLabels(controls, columns) {
  const levels = columns.find((column) => column.name === controls.target.value)?.levels ?? [];
  fill(controls.positive_label, options([
    ["", levels.length ? "Choose a value" : "Choose the column first"],
    ...levels.map((level) => [level.name, `${level.name} (${count(level.count)} rows)`]),
  ]));
}

/** A part marked data-when="name=value" counts only while that choice is made. */
function showWhatApplies(form) {
  for (const part of form.querySelectorAll("[data-when]")) {
    const [name, value] = part.dataset.when.split("=");
    part.hidden = form.elements[name].value !== value;
    for (const control of part.querySelectorAll("input, select")) control.disabled = part.hidden;
  }
}
