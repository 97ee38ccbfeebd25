// The likely accidents in the training table, and what was looked for.

import { pairedBars } from "../charts/bars.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { plain } from "../plain.js";

const SHOWN = 6;

/** audit: null for a version that is older than the audit. */
export function findings(model, audit) {
  if (!audit) return h("p.hint", "This version’s table was never searched for accidents. Training it again does that.");
  const { items, looked_for: lookedFor } = audit;
  const entries = (some) => h("ul.findings", some.map(({ message, picture }) => h("li", h("p", plain(message)), pairedBars(picture))));
  return h(items.length ? "section.panel.audit.found" : "section.panel.audit",
    h("h2", items.length ? `${plural(items.length, "likely accident")} in the table` : "No accident was found in the table"),
    h("p.prose", !items.length
      ? "That is no proof that the table is sound: only the kinds below were looked for."
      : model.card.screening
        ? "Bad cells were blanked, and rows with bad outcomes left out. Nothing was converted: have the table corrected at its source."
        : "The model learned from the table as it is. Correct the table, or train again with “Set aside what looks wrong”."),
    items.length > 0 && entries(items.slice(0, SHOWN)),
    items.length > SHOWN && h("details", h("summary", `${items.length - SHOWN} more`), entries(items.slice(SHOWN))),
    h("details", { open: !items.length },
      h("summary", "What was looked for"),
      h("ul.looked-for", lookedFor.map((kind) => h("li", plain(kind))))));
}
