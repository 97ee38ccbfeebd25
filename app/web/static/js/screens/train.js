import { Refusal, call, get, getAll, getIfAny, modelPath } from "../api.js";
import { button, fill, fromTemplate, h, warning } from "../dom.js";
import { count, list, plural } from "../format.js";
import { onSubmit, options } from "../forms.js";
import { plain } from "../plain.js";
import { ColumnRow, columnList } from "../train/columns.js";
import { draftOf, drafts, readDraft, requestOf, restoreDraft, tablePart } from "../train/draft.js";
import { askAboutLeaks, isLeak, mayUseName } from "../train/questions.js";
import { replaceScreen } from "./upload.js";

const ROLES = { validate_by: "Validation", id_column: "Row name", group_column: "Patient", target: "Outcome" };
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars" };
const NAME = /^[A-Za-z0-9][\w.-]*$/;
const BAD_NAME = new Refusal({
  errors: [{ field: "name", message: "Use only letters, digits, dots, dashes and underscores, and start with a letter or a digit." }],
});

export async function trainScreen({ name, isCurrent }) {
  const [dataset, models] = await Promise.all([get(`datasets/${encodeURIComponent(name)}`), getAll("models")]);
  return trainingForm(dataset, drafts.get(dataset.id), isCurrent, models.map((model) => model.name));
}

/** The form as it was filled in for a version. */
export async function retrainScreen(at) {
  const model = await get(modelPath(at.name, at.version));
  const dataset = await getIfAny(`datasets/${model.dataset_id}`);
  if (!at.kept.begun) drafts.set(model.dataset_id, draftOf(model));
  at.kept.begun = true;
  if (dataset) return trainingForm(dataset, drafts.get(dataset.id), at.isCurrent);
  return replaceScreen({ ...at, name: model.dataset_id }, "This version’s table has been deleted. Upload it again.");
}

function trainingForm(dataset, earlier, isCurrent, namesInUse = []) {
  const form = fromTemplate("train-screen");
  const controls = form.elements;
  const slot = (name) => form.querySelector(`[data-slot=${name}]`);
  const notices = [...dataset.warnings, ...(earlier?.parent?.card.warnings ?? []).filter(isLeak)];
  const about = (name) => notices.filter((notice) => notice.feature === name);
  const rows = dataset.columns.map((column, index) => new ColumnRow(column, index, about(column.name)));
  const rowOf = (name) => rows.find(({ column }) => column.name === name);
  let draft = earlier;

  fill(slot("file"), describeFile(dataset), " ", h("a", { href: `#/replace/${dataset.id}` }, "Use another file"));
  const lacking = earlier?.request.features.filter((name) => !rowOf(name)) ?? [];
  fill(slot("warnings"),
    about(null).map((notice) => warning(plain(notice.message))),
    lacking.length > 0 && warning(`Your settings were kept, but this file lacks ${list(lacking)}.`));
  fill(slot("columns"), columnList(rows));
  offerColumns(controls, dataset.columns);
  controls.name.defaultValue = suggestName(dataset.filename, namesInUse);
  controls.target.value = earlier?.request.target ?? "";
  offerLabels(controls, dataset.columns);
  if (earlier) restoreDraft(form, rows, earlier, dataset.id);

  function update() {
    if (controls.kind.value === "robust-train") controls.decide.value = "threshold";
    showWhatApplies(form);
    const roles = new Map(Object.entries(ROLES).map(([name, role]) => [controls[name].value, role]));
    for (const row of rows) row.update(roles.get(row.column.name));
    fill(slot("ticked"), `${plural(rows.filter((row) => row.isUsed).length, "column")} to learn from`);
    draft = readDraft(form, rows, draft);
  }

  function keep() {
    update();
    drafts.set(dataset.id, draft);
  }

  function showOthers() {
    const others = Object.entries(draft.others?.[draft.route] ?? {}).map(([name, value]) => `${name.replaceAll("_", " ")} ${value}`);
    const drop = () => {
      draft = { ...draft, others: null };
      keep();
      showOthers();
    };
    fill(slot("others"), others.length > 0 &&
      [`Also kept from version ${draft.parent.version}: ${list(others)}. `, button("Use the defaults", drop, "button.link")]);
  }

  async function start() {
    keep();
    const request = requestOf(draft, dataset);
    if (!NAME.test(request.name)) throw BAD_NAME;
    if (!request.features.length) throw new Refusal({ detail: "Tick at least one column to learn from." });
    const leaking = await askAboutLeaks(request.dataset_id, tablePart(request), isCurrent);
    if (leaking) {
      for (const name of leaking) rowOf(name).tick(false);
      keep();
      return leaking.length && fill(form.querySelector(".problem"), warning(`Unticked ${list(leaking)}. Start the training again.`));
    }
    if (!isCurrent() || !(await mayUseName(request, draft.parent))) return controls.name.focus();
    const job = await call("POST", draft.route, request);
    if (isCurrent()) location.hash = `#/jobs/${job.id}`;
  }

  update();
  showOthers();
  controls.target.addEventListener("change", () => offerLabels(controls, dataset.columns));
  form.addEventListener("change", ({ target }) => {
    keep();
    if (target.name === "kind") showOthers();
  });
  for (const ticker of form.querySelectorAll("[data-tick]")) {
    ticker.addEventListener("click", () => {
      for (const row of rows) row.tick(ticker.dataset.tick === "all");
      keep();
    });
  }
  onSubmit(form, start, {
    busy: "Checking the table…",
    controlOf: (field) => (rowOf(field)?.isUsed ? rowOf(field).use : controls.namedItem(field)),
  });
  return form;
}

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

function suggestName(filename, inUse) {
  const stem = filename.replace(/\.\w+$/, "").normalize("NFD").replace(/\p{M}/gu, "").replace(/[^\w.-]+/g, "-")
    .replace(/^[._-]+/, "").slice(0, 60) || "model";
  let name = stem;
  for (let copy = 2; inUse.includes(name); copy++) name = `${stem}-${copy}`;
  return name;
}

function offerColumns(controls, columns) {
  const choices = (some) => options(some.map(({ name }) => [name, name]));
  const group = (label, some) => some.length > 0 && h("optgroup", { label }, choices(some));
  fill(controls.target, options([["", "Choose a column"]]),
    group("With two values", columns.filter((column) => column.distinct === 2)),
    group("With more: mark the others as not measured, under More",
      columns.filter((column) => column.levels.length > 2)));
  for (const name of ["id_column", "group_column", "report_by", "validate_by"]) {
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

/** A part marked data-when="name=value other=value" counts only while one of those choices is made. */
function showWhatApplies(form) {
  for (const part of form.querySelectorAll("[data-when]")) {
    const given = new FormData(form);
    part.hidden = !part.dataset.when.split(" ").map((choice) => choice.split("=")).some(([name, value]) => given.get(name) === value);
    for (const control of part.querySelectorAll("input, select")) control.disabled = part.hidden;
  }
}
