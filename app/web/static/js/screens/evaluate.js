// The form that starts an evaluation.

import { Refusal, call, get, modelPath, remove } from "../api.js";
import { breakable, fill, h, warning } from "../dom.js";
import { count } from "../format.js";
import { field, onSubmit, options } from "../forms.js";
import { plain } from "../plain.js";

const RECENT = 50;
const WAIT_SECONDS = 2; // a small table is done by then, and needs no progress bar
const MOST_LEVELS = 200;
const READING = [
  ["separator", "Separator", "One character, or tab or space"],
  ["decimal", "Decimal mark", "A point or a comma"],
  ["encoding", "Encoding", "Such as utf-8 or cp1252"],
  ["header_row", "Line with the column names", "0 for none"],
  ["sheet", "Sheet", "By name or number"],
];

export async function evaluateScreen({ name, version, isCurrent, kept }) {
  const [model, uploads] = await Promise.all([get(modelPath(name, version)), get(`datasets?limit=${RECENT}`)]);
  const select = (id, pairs = []) => h("select", { name: id }, options(pairs));
  const entry = ({ id, filename, rows }) => [id, `${filename || id} (${count(rows)} rows)`];
  const picker = h("input", { type: "file", name: "file" });
  const earlier = select("dataset_id", [["", "None"], ...uploads.items.map(entry)]);
  const [target, by, patient] = ["target", "by", "group_column"].map((id) => select(id));
  const others = model.versions.map((one) => one.version).filter((number) => number !== model.version).reverse();
  const rival = select("compare_with", [["", "None"],
    ...others.map((number) => [number, `Version ${number}${number === model.live_version ? " (live)" : ""}`])]);
  const remarks = h("div");
  const primary = (text) => [h("div.problem", { role: "alert" }), h("button.primary", text)];
  const upload = h("form.panel", { autocomplete: "off" },
    h("h2", "1. Choose the table"),
    h("div.halves", field("file", "A file", picker, "With the model’s columns, and each patient’s outcome"), field("dataset_id", "Or an earlier upload", earlier)),
    h("details", h("summary", "If the file is read wrongly"),
      h("div.grid", READING.map(([id, label, hint]) => field(id, label, h("input", { name: id }), hint)))),
    primary("Read the file"));
  const order = h("form.panel", { autocomplete: "off", hidden: true },
    h("h2", "2. Say what to measure"),
    remarks,
    h("div.grid",
      field("target", "Outcome column", target, `It holds “${model.positive_label}” or “${model.negative_label}”`),
      field("by", "Also by each level of", by, "Such as sex or site"),
      field("group_column", "Column that names each patient", patient, "If one patient can have several rows"),
      others.length > 0 && field("compare_with", "Compare with", rival, "On the same rows")),
    primary("Evaluate"));

  function offer(dataset) {
    order.hidden = !dataset;
    earlier.value = kept.datasetId = dataset?.id ?? "";
    if (!dataset) return;
    const choose = (control, none, columns, usual) => {
      fill(control, options([["", none], ...columns.map((column) => [column.name, column.name])]));
      control.value = columns.some((column) => column.name === usual) ? usual : "";
    };
    choose(target, "Choose a column", dataset.columns.filter((column) => column.levels.length), model.target);
    choose(by, "None", dataset.columns.filter((column) => column.distinct <= MOST_LEVELS));
    choose(patient, "None", dataset.columns, model.options.group_column);
    const matters = ({ feature }) => feature === null || model.columns.some((column) => column.name === feature);
    fill(remarks, dataset.warnings.filter(matters).map(({ message }) => warning(plain(message))));
  }

  async function read(signal) {
    offer(null);
    const body = new FormData();
    for (const [id, value] of new FormData(upload)) if (value !== "" && id !== "dataset_id") body.set(id, value);
    const dataset = await call("POST", "datasets", body, signal);
    // This screen made the one before, which was the wrong file or wrongly read.
    const mistaken = [...earlier.options].find((option) => option.dataset.unused);
    if (mistaken) await remove(`datasets/${mistaken.value}`).then(() => mistaken.remove(), () => {});
    earlier.append(fill(h("option", { "data-unused": "yes", value: dataset.id }), entry(dataset)[1]));
    return dataset;
  }

  const stored = (id) => get(`datasets/${encodeURIComponent(id)}`);
  picker.addEventListener("click", () => (picker.value = "")); // or the same file, corrected, is no change
  picker.addEventListener("change", () => picker.files.length && upload.requestSubmit());
  earlier.addEventListener("change", () => {
    picker.value = "";
    if (earlier.value) upload.requestSubmit();
    else offer(null);
  });
  onSubmit(upload, async (signal) => {
    if (!picker.files.length && !earlier.value) throw new Refusal({ errors: [{ field: "file", message: "Choose a file." }] });
    offer(await (picker.files.length ? read(signal) : stored(earlier.value)));
  }, { busy: "Reading the file…", latest: true });
  onSubmit(order, async () => {
    const given = [...new FormData(order)].filter(([, value]) => value);
    const request = { ...Object.fromEntries(given), compare_with: Number(rival.value) || null };
    const job = await call("POST", modelPath(model.name, null, "/evaluate"), { ...request, dataset_id: kept.datasetId, version: model.version, keep: true });
    const { status } = await get(`jobs/${job.id}?wait=${WAIT_SECONDS}`);
    if (isCurrent()) location.hash = `#/${status === "succeeded" ? "evaluation" : "jobs"}/${job.id}`;
  }, { busy: "Evaluating…" });
  target.required = true;
  if (uploads.items.some(({ id }) => id === kept.datasetId)) offer(await stored(kept.datasetId));

  return h("div",
    h("h1", "Evaluate ", breakable(model.name), `, version ${model.version}`),
    h("p.lead", "Measure it on patients that it has not learned from, beside ", h("a", { href: `#/models/${model.name}/${model.version}` }, "its own card"), "."),
    upload,
    order);
}
