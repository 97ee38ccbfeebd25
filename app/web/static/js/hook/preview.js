// The card that a record would get, from the hook as it stands on the screen.

import { Refusal, call } from "../api.js";
import { fill, focusOn, h, table, warning } from "../dom.js";
import { field, onSubmit } from "../forms.js";

/** draft: returns the hook, or null if its form is not filled in. `withdraw` takes away a card that it has outdated. */
export function preview(path, draft) {
  let edits = 0;
  function withdraw() {
    edits++;
    if (result.querySelector(".cds-card")) fill(result, h("p.hint", { role: "status" }, "The hook or the record has changed. Show the card again."));
  }
  const file = h("input", { type: "file", accept: ".json,application/json,application/fhir+json", required: true });
  const result = h("div");
  const form = h("form.panel", { oninput: withdraw },
    h("h2", "Try it on a record"),
    field("hook-record", "Record", file, "One patient’s FHIR R4 Bundle, as JSON. It is not stored, and the hook need not be saved first."),
    h("div.problem", { role: "alert" }),
    h("div.actions", h("button.primary", "Show the card")),
    result);
  onSubmit(form, async () => {
    fill(result);
    const hook = draft();
    if (!hook) return;
    const asked = edits;
    const found = await call("POST", path, { hook, record: await bundleIn(file.files[0]) });
    if (asked !== edits) return;
    fill(result, card(found));
    focusOn(result.querySelector("h3"));
  }, { busy: "Reading the record…", controlOf: () => null });
  return { element: form, withdraw };
}

async function bundleIn(file) {
  const record = await file.text().then(JSON.parse).catch(() => null);
  if (record?.resourceType === "Bundle") return record;
  throw new Refusal({ detail: "This file is not a FHIR Bundle in JSON. If it has changed since you chose it, choose it again." });
}

const card = ({ card: { summary, indicator, source }, shown, blocks }) =>
  h(`section.cds-card.${indicator}`,
    h("h3", summary),
    !shown && warning("A record system would get no card: the hook asks for cards only above the threshold."),
    blocks.map(block),
    h("p.hint", source.label));

function block({ kind, text, header, rows, numbers }, at) {
  if (kind === "heading") return h("h4", text);
  if (kind === "caution") return warning(text);
  if (kind !== "table") return h("p", text);
  return table(`Table of ${header[0]}s, part ${at}`, header, rows, numbers);
}
