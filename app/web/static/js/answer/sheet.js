// One patient's answer, in the order in which it is read and printed.

import { h } from "../dom.js";
import { clip, exact, moment } from "../format.js";
import { later } from "../later.js";
import { classPicture } from "../picture/picture.js";
import { title, withUnit } from "../wording.js";
import { cautions } from "./cautions.js";
import { effects } from "./effects.js";
import { referenceClass } from "./reference-class.js";
import { ruleInWords } from "./rule.js";
import { scoreTable } from "./score.js";
import { verdict } from "./verdict.js";

const PRINTED_VALUES = 36; // with more, the answer would not fit on one sheet
const PRINTED_CHARACTERS = 34;

export function answerSheet(model, patient, answer, getPicture) {
  return h("article.sheet",
    h("p.printed.blank", "Patient’s name or number:"),
    h("section.panel", verdict(model, answer), cautions(model, answer)),
    answer.reference_class
      ? [
          h("div.panel.reasoning",
            h("section", h("h3", "The rule for this patient"), ruleInWords(model, answer), scoreTable(model, answer)),
            h("section",
              h("h3", "This patient among the reference class"),
              later(getPicture(), (picture) => classPicture(model, answer, picture)))),
          referenceClass(model, answer),
        ]
      : effects(model, answer),
    printedValues(model, patient, answer),
    h("div.actions",
      h("button", { type: "button", onclick: () => print() }, "Print"),
      h("span.hint", `Model ${answer.model.name}, version ${answer.model.version}. Assessed ${moment(Date.now())}.`)));
}

/** On paper this stands in for the form. If not all values fit, those that weigh most do. */
function printedValues(model, patient, { rule }) {
  const weight = new Map(rule.terms.map((term) => [term.feature, 1 + Math.abs(term.contribution)]));
  const given = model.columns.filter(({ name }) => Object.hasOwn(patient, name));
  const ranked = given.toSorted((a, b) => (weight.get(b.name) ?? 0) - (weight.get(a.name) ?? 0));
  const kept = new Set(ranked.slice(0, PRINTED_VALUES));
  const shown = (value) => (typeof value === "number" ? exact(value) : value);
  return h("section.printed",
    h("h3", "Values entered", given.length > kept.size && ` (${kept.size} of ${given.length})`),
    h("dl.values", given.filter((column) => kept.has(column)).map((column) =>
      h("div",
        h("dt", clip(title(column), PRINTED_CHARACTERS)),
        h("dd", clip(withUnit(shown(patient[column.name]), column), PRINTED_CHARACTERS))))));
}
