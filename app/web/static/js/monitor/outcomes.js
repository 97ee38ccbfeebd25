// Linking a file of outcomes to the ledger.

import { call, modelPath, remove } from "../api.js";
import { announce, h } from "../dom.js";
import { plural } from "../format.js";
import { field, onSubmit } from "../forms.js";
import { plain } from "../plain.js";

const COLUMNS = { reference_column: "Column of references", label_column: "Column of outcomes" };

const said = ({ matched, unmatched, blank_rows: blank }) => [
  `Linked ${plural(matched, "outcome")}.`,
  unmatched > 0 && `The ledger has no answer for ${plural(unmatched, "reference")}.`,
  blank > 0 && `Passed over ${plural(blank, "row")} without a reference or an outcome.`,
].filter(Boolean).join(" ");

export function outcomesForm(model, kept, refresh) {
  const file = h("input", { name: "file", type: "file", required: true });
  const usual = { reference_column: ["reference", model.options.id_column], label_column: ["label", model.target] };
  const form = h("form.panel",
    h("h2", "Add outcomes"),
    field("outcomes-file", "File of outcomes", file,
      `A row for each encounter, with “${model.positive_label}” or “${model.negative_label}”. The file is not kept.`),
    h("div.grid", Object.entries(COLUMNS).map(([name, label]) =>
      field(name, label, h("input", { name, autocomplete: "off" }),
        `If it is not ${[...new Set(usual[name])].filter(Boolean).map((one) => `“${one}”`).join(" or ")}.`))),
    h("div.problem", { role: "alert" }),
    h("div.actions", h("button.primary", "Link outcomes")),
    kept.linked && h("p.linked", kept.linked));
  kept.linked = null;

  onSubmit(form, async () => {
    const upload = new FormData();
    upload.append("file", file.files[0]);
    const { id } = await call("POST", "datasets", upload);
    const named = Object.keys(COLUMNS).map((name) => [name, form.elements[name].value.trim() || null]);
    let linked;
    try {
      linked = said(await call("POST", modelPath(model.name, null, "/outcomes"), { dataset_id: id, ...Object.fromEntries(named) }));
    } finally {
      await remove(`datasets/${id}`); // it holds the references as written
    }
    kept.linked = linked;
    await refresh();
    document.querySelector(".linked")?.scrollIntoView({ block: "center" });
    announce(linked);
  }, { busy: "Linking…", reword: (message) => plain(message).replace(/ as (reference|label)_column/, " here") });
  return form;
}
