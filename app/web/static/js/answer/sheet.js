// One patient's answer, in the order in which it is read and printed.

import { button, h } from "../dom.js";
import { exact, moment } from "../format.js";
import { later } from "../later.js";
import { classPicture } from "../picture/picture.js";
import { title, withUnit } from "../wording.js";
import { cautions } from "./cautions.js";
import { effects, points } from "./points.js";
import { referenceClass, similarPatients } from "./reference-class.js";
import { carriedPoints, ruleInWords, tippingPoints } from "./rule.js";
import { scoreTable } from "./score.js";
import { blanks, isUnsure, verdict } from "./verdict.js";

/** getPicture: asks for the class's picture. goTo: moves the focus to a column's field. */
export function answerSheet(model, { patient, answer, time }, { getPicture, goTo }) {
  const hasClass = answer.reference_class !== null;
  const sum = answer.risk_terms ? points(model, answer) : !hasClass && effects(model, answer);
  const record = () => hasClass && [
    h("div.panel", similarPatients(model, answer)),
    h("div.panel.pair",
      referenceClass(model, answer),
      h("section", h("h3", "This patient in the class"), later(getPicture(), (picture) => classPicture(model, answer, picture)))),
  ];
  return h("article.sheet",
    h("p.printed.blank", "Patient’s name or number:"),
    h("section.panel", verdict(model, answer), blanks(model, answer, goTo), cautions(model, answer)),
    // A rule or a record would lend the missing headline a confidence that it lacks.
    isUnsure(answer) ? sum && h("div.panel", sum) : [h("div.panel.pair.reasoning", rule(model, answer), sum), record()],
    printedValues(model, patient),
    h("div.actions",
      button("Print", () => print()),
      h("span.hint", `Model ${answer.model.name}, version ${answer.model.version}. Assessed ${moment(time)}.`)));
}

function rule(model, answer) {
  if (!answer.reference_class) {
    return h("section",
      h("h3", "The rule"),
      h("p", "This model has one rule for everyone, and no reference class."),
      scoreTable(model, answer));
  }
  const words = [h("h3", "The rule for this patient"), ruleInWords(model, answer)];
  return answer.risk_terms
    ? h("section", words, tippingPoints(model, answer), scoreTable(model, answer), carriedPoints(model, answer))
    : [h("section", words), scoreTable(model, answer)];
}

/** On paper this stands in for the form. */
function printedValues(model, patient) {
  const shown = (value) => (typeof value === "number" ? exact(value) : value);
  return h("section.printed",
    h("h3", "Values entered"),
    h("dl.values", model.columns.filter(({ name }) => Object.hasOwn(patient, name)).map((column) => {
      const value = patient[column.name];
      // A typed text may have its unit already.
      return h("div", h("dt", title(column)), " ", h("dd", /[\d.]$/.test(value) ? withUnit(shown(value), column) : value));
    })));
}
