import { get, remove, withQuery } from "../api.js";
import { breakable, fill, fromTemplate, h, table } from "../dom.js";
import { actingButton, askingButton, onSubmit } from "../forms.js";
import { readingOptions, sendTable, submitOnChoice } from "../table-form.js";
import { drafts } from "../train/draft.js";
import { count, list, moment } from "../wording.js";

const RECENT = 8;

export const uploadScreen = ({ isCurrent }) => uploadForm(isCurrent, null, null);

/** The next file takes over the settings that were made for the dataset `name`. */
export function replaceScreen({ name, isCurrent }, reason = "") {
  const draft = drafts.get(name);
  return uploadForm(isCurrent, draft, draft && h("p.lead", `${reason} Your settings will be kept for the columns that it shares.`));
}

async function uploadForm(isCurrent, draft, remark) {
  const form = fromTemplate("upload-screen");
  const picker = form.elements.file;
  const carry = (id) => draft && drafts.set(id, draft);
  fill(form.querySelector("[data-slot=carried]"), remark);
  form.querySelector(".drop").after(readingOptions());
  submitOnChoice(picker);
  acceptDrops(form.querySelector(".drop"), (files) => {
    picker.files = files;
    form.requestSubmit();
  });
  onSubmit(form, async (signal) => {
    const dataset = await sendTable(form, signal);
    carry(dataset.id);
    if (isCurrent()) location.hash = `#/train/${dataset.id}`;
  }, { busy: "Reading the file…", latest: true });
  form.append(await uploads(carry));
  return form;
}

function acceptDrops(zone, onFiles) {
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (dataTransfer.files.length) onFiles(dataTransfer.files);
  });
}

async function uploads(onChoose) {
  const place = h("div");
  const outcome = h("p.hint", { role: "status" });
  let datasets = [];
  let cursor = null;

  async function more() {
    const page = await get(withQuery("datasets", { limit: RECENT, cursor }));
    datasets = [...datasets, ...page.items];
    cursor = page.next_cursor;
    show();
  }

  async function discard(dataset, name) {
    const { versions_holding_rows: holders } = await (await remove(`datasets/${dataset.id}`)).json();
    const held = list(holders.map((model) => `${model.name} version ${model.version}`));
    datasets = datasets.filter((other) => other !== dataset);
    fill(outcome, `Deleted ${name}.`, held && ` Its rows are still held by ${held}, until deleted too.`);
    show();
  }

  function row(dataset) {
    const name = dataset.filename || dataset.id;
    return [
      h("a", { href: `#/train/${dataset.id}`, onclick: () => onChoose(dataset.id) }, breakable(name)),
      count(dataset.rows),
      moment(dataset.created_at),
      askingButton(["Delete", h("span.unseen", ` ${name}`)], {
        question: `Delete ${name}?`,
        consequence: "The file goes for good, with any scores made from it. Models trained on it stay, and so do evaluations made on this page.",
        verb: "Delete the file",
      }, () => discard(dataset, name)),
    ];
  }

  const show = () => fill(place, (datasets.length > 0 || cursor) && h("section.panel",
    h("h2", "Or use an earlier upload"),
    table("Uploads", ["File", "Rows", "Uploaded", h("span.unseen", "Delete")], datasets.map(row), [1, 3]),
    cursor && h("div.actions", actingButton("Show older uploads", more))), outcome);

  await more();
  return place;
}
