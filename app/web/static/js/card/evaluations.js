import { getAll, modelPath } from "../api.js";
import { breakable, h, table } from "../dom.js";
import { count, fixed, moment } from "../format.js";
import { later } from "../later.js";
import { estimate } from "./performance.js";

export const isShortfall = ({ code }) => code === "worse_than_card" || code === "miscalibrated";

const row = (entry) => [
  [h("a", { href: `#/evaluation/${entry.job_id}` }, breakable(entry.filename || entry.job_id)),
    entry.compared_with && [" ", h("span.hint", `against version ${entry.compared_with}`)]],
  count(entry.rows),
  [estimate(entry.auc, (value) => fixed(value, 3)), entry.warnings.some(isShortfall) && [" ", h("span.badge.assumed", "Worse than the card")]],
  moment(entry.created_at),
];

export const evaluations = (model) =>
  h("section.panel",
    h("h2", "On other tables"),
    later(getAll(modelPath(model.name, model.version, "/evaluations")), (entries) =>
      entries.length
        ? table("Evaluations", ["Table", "Rows", "AUC", "Evaluated"], entries.map(row), [1])
        : h("p.prose", "This version has not been tried on another table. Patients from another hospital, or a later year, are the best test.")),
    h("div.actions",
      h("a.button", { href: `#/evaluate/${model.name}/${model.version}` }, "Evaluate on a table"),
      h("a.button", { href: `#/score/${model.name}/${model.version}` }, "Score a table")));
