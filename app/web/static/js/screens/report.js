// The owners' statement, and the report that quotes it.

import { call, get, getText, modelPath } from "../api.js";
import { download, fill, h, heading } from "../dom.js";
import { dropDraft, keepTyping } from "../drafts.js";
import { field, onSubmit, submission } from "../forms.js";

const PARTS = [
  ["intended_use", "Intended use", "Who uses the risk, at which moment, and for which decision."],
  ["population", "Population", "The patients that it is meant for, and those that it is not."],
  ["outcome", "Outcome", "How it is defined, over what time, and how it was established."],
  ["data_source", "Source of the data", "Where and when the rows were collected, and who was eligible."],
  ["limitations", "Known limitations", "Such as groups that the data serve badly."],
  ["oversight", "Approval, funding and responsibility", "Who approved and funded the work, and who answers for the model."],
];

export async function reportScreen(model) {
  const path = modelPath(model.name, null, "/statement");
  let stated = await get(path);
  const saveOnly = h("button", "Save the statement");
  const outcome = h("p.hint", { role: "status" });
  const form = h("form.statement",
    heading("Report on ", model),
    h("p.lead",
      "One file for a governance committee, in the order of the TRIPOD+AI checklist. It has the cohort, the sample size, the figures of ",
      "this version and every evaluation of it, and no patient’s row."),
    h("section.panel",
      h("h2", "What only you can say"),
      h("p.prose", "The report quotes these words, and shows a gap for each that you leave out. They are kept for all versions of the model."),
      h("div.halves", PARTS.map(([part, label, hint]) =>
        field(part, label, h("textarea", { name: part, rows: 4, maxlength: 5000 }, stated[part]), hint))),
      submission("Save and download the report", saveOnly),
      outcome));
  const draft = `statement/${model.name}`;
  if (keepTyping(form, draft)) fill(outcome, "This is a draft, which has not been saved.");
  form.addEventListener("input", () => fill(outcome));
  onSubmit(form, async (_, pressed) => {
    const typed = PARTS.map(([part]) => [part, form.elements[part].value.trim() || null]);
    const changes = typed.filter(([part, text]) => text !== stated[part]);
    // What a colleague has meanwhile written in another part stays.
    if (changes.length) await call("PUT", path, { ...(await get(path)), ...Object.fromEntries(changes) });
    stated = Object.fromEntries(typed);
    dropDraft(draft);
    if (pressed === saveOnly) return fill(outcome, "The statement is saved.");
    const filename = `${model.name}-${model.version}-report.html`;
    download(await getText(modelPath(model.name, model.version, "/report")), filename, "text/html");
    fill(outcome, `Downloaded ${filename}. Open it in a browser to read it, or to print it as a PDF.`);
  }, { busy: "Saving…" });
  return form;
}
