// Choosing the table that a version is to be used on: a file, or an earlier upload.

import { Refusal, call, get, remove } from "./api.js";
import { fill, h, warning } from "./dom.js";
import { count } from "./format.js";
import { field, onSubmit, options } from "./forms.js";
import { worded } from "./plain.js";

const RECENT = 50;
const READING = [
  ["separator", "Separator", "One character, or tab or space"],
  ["decimal", "Decimal mark", "A point or a comma"],
  ["encoding", "Encoding", "Such as utf-8 or cp1252"],
  ["header_row", "Line with the column names", "0 for none"],
  ["sheet", "Sheet", "By name or number"],
  ["hidden_rows", "Hidden rows", "Of a workbook: keep or skip"],
];

export const select = (id, pairs = []) => h("select", { name: id }, options(pairs));

export const primary = (text) => [h("div.problem", { role: "alert" }), h("button.primary", text)];

/** Offer these columns, and choose the usual one if it is among them. */
export function choose(control, none, columns, usual) {
  fill(control, options([["", none], ...columns.map((column) => [column.name, column.name])]));
  control.value = columns.some((column) => column.name === usual) ? usual : "";
}

/**
 * The first of two forms. Once a table is read, `kept.datasetId` names it, `offer` gets it, and `order` is shown.
 * `reading` holds options for every upload.
 */
export async function tableForm(model, kept, { hint, order, offer, reading = {} }) {
  const uploads = await get(`datasets?limit=${RECENT}`);
  const entry = ({ id, filename, rows }) => [id, `${filename || id} (${count(rows)} rows)`];
  const picker = h("input", { type: "file", name: "file" });
  const earlier = select("dataset_id", [["", "None"], ...uploads.items.map(entry)]);
  const remarks = h("div");
  order.querySelector("h2").after(remarks);
  const upload = h("form.panel", { autocomplete: "off" },
    h("h2", "1. Choose the table"),
    h("div.halves", field("file", "A file", picker, hint), field("dataset_id", "Or an earlier upload", earlier)),
    h("details", h("summary", "If the file is read wrongly"),
      h("div.grid", READING.map(([id, label, help]) => field(id, label, h("input", { name: id }), help)))),
    primary("Read the file"));

  function show(dataset) {
    order.hidden = !dataset;
    earlier.value = kept.datasetId = dataset?.id ?? "";
    if (!dataset) return;
    const matters = ({ feature }) => feature === null || model.columns.some((column) => column.name === feature);
    fill(remarks, dataset.warnings.filter(matters).map((notice) => warning(worded(notice))));
    offer(dataset);
  }

  async function read(signal) {
    show(null);
    const body = new FormData();
    for (const [id, value] of [...new FormData(upload), ...Object.entries(reading)]) if (value !== "" && id !== "dataset_id") body.set(id, value);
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
    else show(null);
  });
  onSubmit(upload, async (signal) => {
    if (!picker.files.length && !earlier.value) throw new Refusal({ errors: [{ field: "file", message: "Choose a file." }] });
    show(await (picker.files.length ? read(signal) : stored(earlier.value)));
  }, { busy: "Reading the file…", latest: true });
  if (uploads.items.some(({ id }) => id === kept.datasetId)) show(await stored(kept.datasetId));
  return upload;
}
