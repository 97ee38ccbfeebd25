// Choosing the table that a version is to be used on: a file, or an earlier upload.

import { Refusal, call, get, remove } from "./api.js";
import { fill, h, warnings } from "./dom.js";
import { draftAt, keepDraft, keepTyping } from "./drafts.js";
import { ask, field, onSubmit, optionField, select, submission } from "./forms.js";
import { count } from "./wording.js";

const RECENT = 50;
const SEPARATORS = [["", "Automatic"], [",", "Comma"], [";", "Semicolon"], ["tab", "Tab"], ["|", "Bar"], ["space", "Space"]];
const DECIMALS = [["", "Automatic"], [".", "Point, as in 1.5"], [",", "Comma, as in 1,5"]];

const fileRefusal = (message) => new Refusal({ errors: [{ field: "file", message }] });

export const readingOptions = () => h("details",
  h("summary", "How to read the file"),
  h("p.hint", "These are worked out from the file. Set one only if a message asks for it, or the file was misread."),
  h("div.grid",
    optionField("header_row", h("input", { type: "number", min: 0 }), "0 if there is none"),
    optionField("separator", select(SEPARATORS)),
    optionField("decimal", select(DECIMALS)),
    optionField("encoding", h("input"), "Such as utf-8, utf-16 or cp1252"),
    optionField("sheet", h("input"), "Its name, or its number from 1"),
    optionField("hidden_rows", select([["", "Ask"], ["keep", "Keep"], ["skip", "Skip"]]), "Those that a workbook’s filter hides")));

/** A browser reports no change when the same file is chosen again, as after it was corrected. */
export function submitOnChoice(picker) {
  picker.addEventListener("click", () => (picker.value = ""));
  picker.addEventListener("change", () => picker.files.length && picker.form.requestSubmit());
}

/** Upload the form's file with its reading options, and ask about any rows that a filter hides. */
export async function sendTable(form, signal, reading = {}) {
  const body = new FormData();
  for (const [id, value] of [...new FormData(form), ...Object.entries(reading)]) if (value !== "" && id !== "dataset_id") body.set(id, value);
  if (form.elements.file.files.length > 1) throw fileRefusal("A table is one file. Join them, or choose one.");
  await body.get("file").slice(0, 1).arrayBuffer()
    .catch(() => Promise.reject(fileRefusal("The file has changed or moved since you chose it. Choose it again.")));
  const dataset = await call("POST", "datasets", body, signal);
  const hidden = dataset.warnings.find(({ code }) => code === "hidden_rows")?.parts.find(({ kind }) => kind === "count");
  if (!hidden || body.has("hidden_rows") || !form.isConnected) return dataset;
  const facts = h("p", `${hidden.text} hidden in the sheet, as by a filter.`);
  if (!(await ask("Use the hidden rows too?", facts, [[false, "Use all rows", "primary"], [true, "Only the visible rows"]]))) return dataset;
  await remove(`datasets/${dataset.id}`);
  return sendTable(form, signal, { ...reading, hidden_rows: "skip" });
}

/**
 * The first of two forms. Once a table is read, the control `dataset_id` names it, `offer` gets it, and `order` is shown.
 * The table, and what is said of it, are drafts of the tab's history `entry`. `reading` holds options for every upload.
 */
export async function tableForm(model, entry, { hint, order, offer, reading = {} }) {
  const uploads = await get(`datasets?limit=${RECENT}`);
  const listed = ({ id, filename, rows }) => [id, `${filename || id} (${count(rows)} rows)`];
  const picker = h("input", { type: "file", name: "file" });
  const earlier = select([["", "None"], ...uploads.items.map(listed)], { name: "dataset_id" });
  const remarks = h("div");
  order.querySelector("h2").after(remarks);
  const upload = h("form.panel", { autocomplete: "off" },
    h("h2", "1. Choose the table"),
    h("div.halves", field("file", "A file", picker, hint), field("dataset_id", "Or an earlier upload", earlier)),
    readingOptions(),
    submission("Read the file"));

  async function show(dataset) {
    earlier.value = dataset?.id ?? "";
    keepDraft(entry, earlier.value);
    order.hidden = true;
    if (dataset) {
      const matters = ({ feature }) => feature === null || model.columns.some((column) => column.name === feature);
      fill(remarks, warnings(dataset.warnings.filter(matters)));
      await offer(dataset, () => earlier.value === dataset.id);
      if (earlier.value !== dataset.id) return;
      keepTyping(order, `${entry}/${dataset.id}`);
      order.hidden = false;
    }
    order.dispatchEvent(new Event("change", { bubbles: true }));
  }

  async function read(signal) {
    const dataset = await sendTable(upload, signal, reading);
    // This screen made the one before, which was the wrong file or wrongly read.
    const mistaken = [...earlier.options].find((option) => option.dataset.unused);
    if (mistaken) await remove(`datasets/${mistaken.value}`).then(() => mistaken.remove(), () => {});
    earlier.append(h("option", { "data-unused": "yes", value: dataset.id }, listed(dataset)[1]));
    return dataset;
  }

  const stored = (id) => get(`datasets/${encodeURIComponent(id)}`);
  submitOnChoice(picker);
  earlier.addEventListener("change", () => {
    picker.value = "";
    if (earlier.value) upload.requestSubmit();
    else show(null);
  });
  onSubmit(upload, async (signal) => {
    const id = earlier.value;
    if (!picker.files.length && !id) throw fileRefusal("Choose a file.");
    show(null);
    const dataset = await (picker.files.length ? read(signal) : stored(id));
    if (!signal.aborted) await show(dataset);
  }, { busy: "Reading the file…", latest: true });
  if (uploads.items.some(({ id }) => id === draftAt(entry))) await show(await stored(draftAt(entry)));
  return upload;
}
