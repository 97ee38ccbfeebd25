import { Refusal, call, get, getAll, getIfAny } from "../api.js";
import { button, fill, fromTemplate, h, warning, warnings } from "../dom.js";
import { draftAt, keepDraft } from "../drafts.js";
import { choose, onSubmit, options } from "../forms.js";
import { ColumnRow, columnList } from "../train/columns.js";
import { draftOf, drafts, isLeak, readDraft, requestOf, restoreDraft, tablePart } from "../train/draft.js";
import { chooseFollowUp, describeCensoring, followUpOffer, looksLikeFollowUp, offerCompeting } from "../train/follow-up.js";
import { askAboutLeaks, columnsOf, mayUseName } from "../train/questions.js";
import { count, list, number, plural } from "../wording.js";
import { replaceScreen } from "./upload.js";

const ROLES = {
  existing_score: "Score in use",
  start_column: "Start",
  time_column: "Follow-up",
  validate_by: "Validation",
  id_column: "Row name",
  group_column: "Patient",
  target: "Outcome",
};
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
export async function retrainScreen(model, at) {
  const dataset = await getIfAny(`datasets/${model.dataset_id}`);
  const { parent } = drafts.get(model.dataset_id) ?? {};
  const isResumed = parent?.name === model.name && parent.version === model.version && draftAt(at.entry);
  if (!isResumed) drafts.set(model.dataset_id, draftOf(model));
  keepDraft(at.entry, true);
  if (dataset) return trainingForm(dataset, drafts.get(dataset.id), at.isCurrent);
  return replaceScreen({ ...at, name: model.dataset_id }, "This version’s table has been deleted. Upload it again.");
}

function trainingForm(dataset, earlier, isCurrent, namesInUse = []) {
  const form = fromTemplate("train-screen");
  const controls = form.elements;
  const slot = (name) => form.querySelector(`[data-slot=${name}]`);
  const rows = dataset.columns.map((column, index) => new ColumnRow(column, index, dataset.options.decimal));
  const levels = () => rowOf(controls.target.value)?.column.levels ?? [];
  const rowOf = (name) => rows.find(({ column }) => column.name === name);
  const likelyFollowUp = dataset.columns.find(looksLikeFollowUp);
  let draft = earlier;

  fill(slot("file"), describeFile(dataset), " ", h("a", { href: `#/replace/${dataset.id}` }, "Use another file"));
  const lacking = earlier?.request.features.filter((name) => !rowOf(name)) ?? [];
  fill(slot("warnings"),
    warnings(dataset.warnings.filter(({ feature }) => feature === null)),
    lacking.length > 0 && warning(`Your settings were kept, but this file lacks ${list(lacking)}.`));
  fill(slot("columns"), columnList(rows));
  offerColumns(controls, dataset.columns);
  controls.name.defaultValue = suggestName(dataset.filename, namesInUse);
  controls.target.value = earlier?.request.target ?? "";
  offerLabels(controls, levels());
  if (earlier) restoreDraft(form, rows, earlier, dataset.id);
  offerCompeting(form, levels(), earlier?.request.time_column ? earlier.request.competing_labels.map(String) : null);
  fill(slot("offer"), likelyFollowUp && followUpOffer(likelyFollowUp, () => useAsFollowUp(likelyFollowUp)));
  placeNotices();

  function placeNotices() {
    const notices = [...(draft?.leaks ?? []), ...dataset.warnings];
    for (const row of rows) row.notices = [];
    for (const notice of notices) for (const name of columnsOf(notice)) rowOf(name)?.notices.push(notice);
  }

  function useAsFollowUp(column) {
    controls.kind.value = "train";
    chooseFollowUp(form, column, dataset.columns);
    keep();
    controls.horizon.focus();
  }

  function update() {
    if (controls.kind.value === "robust-train") controls.decide.value = "threshold";
    showWhatApplies(form);
    const roles = new Map(Object.entries(ROLES).map(([name, role]) => [controls[name].disabled ? "" : controls[name].value, role]));
    for (const row of rows) row.update(roles.get(row.column.name));
    fill(slot("ticked"), `${plural(rows.filter((row) => row.isUsed).length, "column")} to learn from`);
    slot("offer").hidden = !controls.target.value || Boolean(controls.time_column.value) || controls.time_column.disabled;
    fill(slot("censoring"), describeCensoring(form, levels()));
    const timed = rowOf(controls.time_column.value)?.column;
    fill(form.querySelector("#horizon-hint"), "The risk is given by this time", timed?.high > 0 && `; follow-up runs to ${number(timed.high)}`);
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
    const checked = await call("POST", `datasets/${dataset.id}/check`, tablePart(request));
    draft = { ...draft, leaks: checked.warnings.filter(isLeak) };
    placeNotices();
    keep();
    if (draft.leaks.length) return isCurrent() && settleLeaks(draft.leaks);
    if (!isCurrent() || !(await mayUseName(request, draft.parent))) return controls.name.focus();
    const job = await call("POST", draft.route, request);
    if (isCurrent()) location.hash = `#/jobs/${job.id}`;
  }

  async function settleLeaks(leaks) {
    const names = [...new Set(leaks.flatMap(columnsOf))].filter(rowOf);
    const timed = leaks.find(({ parts }) => parts.some(({ kind, name }) => kind === "option" && name === "time_column"));
    const choice = await askAboutLeaks(leaks, !controls.time_column.value && timed?.feature);
    if (choice === "follow-up") return useAsFollowUp(rowOf(timed.feature).column);
    if (!choice) return rowOf(names[0]).use.focus();
    for (const name of names) {
      if (choice === "known") rowOf(name).known_in_advance.checked = true;
      else rowOf(name).tick(false);
    }
    keep();
    if (choice === "known") return start();
    fill(form.querySelector(".problem"), warning(`Unticked ${list(names)}. Start the training again.`));
  }

  update();
  showOthers();
  form.addEventListener("input", ({ target }) => target.matches("input:not([type=checkbox], [type=radio])") && keep());
  form.addEventListener("change", ({ target }) => {
    if (target === controls.target) offerLabels(controls, levels());
    if (target === controls.target || target === controls.positive_label) offerCompeting(form, levels());
    if (target === controls.time_column) chooseFollowUp(form, rowOf(target.value)?.column, dataset.columns);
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
    controlOf: (name) => (rowOf(name)?.isUsed ? rowOf(name).use : name === "competing_labels" ? controls.positive_label : null),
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
  const group = (label, among) => among.length > 0 && h("optgroup", { label }, options(among.map(({ name }) => name)));
  const ofType = (...types) => columns.filter(({ type }) => types.includes(type));
  fill(controls.target, options([["", "Choose a column"]]),
    group("With two values", columns.filter((column) => column.distinct === 2)),
    group("With more: a status with follow-up, or mark the others as not measured", columns.filter((column) => column.levels.length > 2)));
  for (const name of ["group_column", "report_by"]) choose(controls[name], "Automatic", columns);
  for (const name of ["id_column", "validate_by"]) choose(controls[name], "None", columns);
  for (const name of ["time_column", "start_column"]) choose(controls[name], "None", ofType("number", "date"));
  choose(controls.existing_score, "None", ofType("number"));
}

function offerLabels(controls, levels) {
  fill(controls.positive_label, options([
    ["", levels.length ? "Choose a value" : "Choose the column first"],
    ...levels.map((level) => [level.name, `${level.name} (${count(level.count)} rows)`]),
  ]));
}

/** A part marked data-when="name=value other=value" counts only while one of those choices is made. A name alone is any value. */
function showWhatApplies(form) {
  for (const part of form.querySelectorAll("[data-when]")) {
    const given = new FormData(form);
    part.hidden = !part.dataset.when.split(" ").map((choice) => choice.split("=")).some(([name, value]) => (value ? given.get(name) === value : given.get(name)));
    for (const control of part.querySelectorAll("input, select")) control.disabled = part.hidden;
  }
}
