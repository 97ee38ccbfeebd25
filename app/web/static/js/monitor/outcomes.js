// Linking a file of outcomes to the ledger, in one request, so that the service keeps no file.

import { call, modelPath } from "../api.js";
import { announce, h } from "../dom.js";
import { plural } from "../format.js";
import { field, onSubmit } from "../forms.js";
import { OPTIONS } from "../plain.js";

const said = ({ matched, unmatched, ambiguous, blank_rows: blank }) => [
  `Linked ${plural(matched, "outcome")}.`,
  unmatched > ambiguous && `The ledger has no answer for ${plural(unmatched - ambiguous, "reference")}.`,
  ambiguous > 0 && `Passed over ${plural(ambiguous, "id")} of both an encounter and a patient: write Encounter/ID or Patient/ID.`,
  blank > 0 && `Passed over ${plural(blank, "row")} with a blank.`,
].filter(Boolean).join(" ");

const either = (names) => [...new Set(names)].filter(Boolean).map((one) => `“${one}”`).join(" or ");

/** model: the live version, whose labels the file must have. */
export function outcomesForm(model, kept, refresh) {
  const file = h("input", { name: "file", type: "file", required: true });
  const usual = { reference_column: ["reference", model.options.id_column], label_column: ["label", model.target] };
  if (model.horizon) usual.time_column = ["time", !model.options.start_column && model.options.time_column];
  const labels = either([model.positive_label, ...(model.competing_labels ?? []), model.censored_label ?? model.negative_label]);
  const time = model.horizon ? `, and the ${model.time_unit ?? "time"} from its answer to the end of follow-up` : "";
  const form = h("form.panel",
    h("h2", "Add outcomes"),
    field("outcomes-file", "File of outcomes", file, `A row for each encounter, with ${labels}${time}. The file is not kept.`),
    h("div.grid", Object.entries(usual).map(([name, names]) =>
      field(name, OPTIONS[name], h("input", { name, autocomplete: "off" }), `If its column is not ${either(names)}.`))),
    h("div.problem", { role: "alert" }),
    h("div.actions", h("button.primary", "Link outcomes")),
    kept.linked && h("p.linked", kept.linked));
  kept.linked = null;

  onSubmit(form, async () => {
    const upload = new FormData();
    upload.append("file", file.files[0]);
    for (const name of Object.keys(usual)) {
      const column = form.elements[name].value.trim();
      if (column) upload.append(name, column);
    }
    const linked = (kept.linked = said(await call("POST", modelPath(model.name, null, "/outcomes/file"), upload)));
    await refresh();
    document.querySelector(".linked")?.scrollIntoView({ block: "center" });
    announce(linked);
  }, { busy: "Linking…" });
  return form;
}
