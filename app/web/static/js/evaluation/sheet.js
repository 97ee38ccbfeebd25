// An evaluation's figures, beside the card's.

import { remove } from "../api.js";
import { decisions } from "../card/decisions.js";
import { isShortfall } from "../card/evaluations.js";
import { figures, rivalsOf } from "../card/performance.js";
import { forest } from "../charts/forest.js";
import { askingButton } from "../dialog.js";
import { breakable, h, warning } from "../dom.js";
import { count, moment, percent } from "../format.js";
import { plain } from "../plain.js";
import { quoted, retitled } from "../wording.js";
import { comparison } from "./comparison.js";

function alarm(shortfalls) {
  return shortfalls.length > 0 && h("section.alarm",
    h("h2", "It does clearly worse here than its card says"),
    h("ul", shortfalls.map(({ message }) => h("li", message))),
    h("p", "Look first at the columns that differ. If the file is sound, recalibrate the model or train on patients like these."));
}

const differences = (model, found) =>
  h("section.panel",
    h("h2", "Columns that differ most from training"),
    found.length
      ? h("ol.differences", found.map(({ feature, message }) => h("li", retitled(model, feature, message))))
      : h("p", "None clearly does."));

export function sheet(model, job, evaluation) {
  const { performance: own, warnings, by, groups } = evaluation;
  const card = `#/models/${model.name}/${model.version}`;
  const rivals = rivalsOf(evaluation);
  const beside = [{ name: "On this table", performance: own }, { name: "On its card", performance: model.card.performance }];
  const discard = () => remove(`jobs/${job.id}/evaluation`).then(() => location.replace(card));
  return [
    h("div.heading",
      h("h1", breakable(model.name), `, version ${model.version}, on `, breakable(evaluation.filename || "another table")),
      h("div.actions",
        askingButton("Delete", {
          question: "Delete this evaluation?",
          consequence: "It goes for good, from the version’s report too.",
          verb: "Delete the evaluation",
        }, discard),
        h("a.button", { href: card }, "See the version"))),
    h("p.lead",
      `Evaluated ${moment(job.created_at)}, on ${count(own.rows)} rows${own.patients ? ` of ${count(own.patients)} patients` : ""}. `,
      `${count(own.positives)} rows (${percent(own.positives / own.rows)}) were cases: ${quoted(model, true)}.`),
    alarm(warnings.filter(isShortfall)),
    warnings.filter((notice) => !isShortfall(notice)).map(({ message }) => warning(plain(message))),
    evaluation.differences && differences(model, evaluation.differences),
    h("section.panel",
      h("h2", "How well it predicts"),
      figures([...beside, ...rivals.slice(1)], beside, h("p.hint", "Ranges are 95% intervals. The simpler models were measured on this table."))),
    evaluation.comparison && comparison(model, evaluation.comparison),
    by && h("section.panel", h("h2", `By ${by}`), forest(by, groups, { level: "All rows", performance: own })),
    decisions(rivals, model.decision_threshold),
  ];
}
