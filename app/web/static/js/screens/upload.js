import { call, get } from "../api.js";
import { fromTemplate, h, table } from "../dom.js";
import { count, moment } from "../format.js";
import { onSubmit } from "../forms.js";

export async function uploadScreen({ isCurrent }) {
  const form = fromTemplate("upload-screen");
  const picker = form.elements.file;
  picker.addEventListener("change", () => picker.files.length && form.requestSubmit());
  acceptDrops(form.querySelector(".drop"), (files) => {
    picker.files = files;
    form.requestSubmit();
  });
  onSubmit(form, async () => {
    const body = new FormData();
    for (const [name, value] of new FormData(form)) if (value !== "" && !body.has(name)) body.set(name, value);
    const dataset = await call("POST", "datasets", body);
    if (isCurrent()) location.hash = `#/train/${dataset.id}`;
  }, { busy: "Reading the file…" });

  const { items } = await get("datasets?limit=8");
  if (items.length) form.append(earlier(items));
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

const earlier = (datasets) =>
  h("section.panel",
    h("h2", "Or use a recent upload"),
    table("Recent uploads", ["File", "Rows", "Uploaded"], datasets.map((dataset) => [
      h("a", { href: `#/train/${dataset.id}` }, dataset.filename || dataset.id),
      count(dataset.rows),
      moment(dataset.created_at),
    ]), [1]));
