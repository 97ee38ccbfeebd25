// One patient's answer as the service lays it out, with what only a screen or a sheet of paper needs.

import { breakable, button, h } from "../dom.js";
import { exact, moment } from "../format.js";
import { shown } from "../shown.js";
import { title, withUnit } from "../wording.js";

/** goTo: moves the focus to a column's field. */
export function answerSheet(model, { patient, reference, answer, view, in_ledger: inLedger, time }, goTo) {
  const enter = button("Enter it", () => goTo(answer.worth_measuring), "button.link");
  const sheet = shown(view, { "worth-measuring": enter });
  for (const name of sheet.querySelectorAll("th, th strong, section > p, section > p strong")) {
    for (const node of [...name.childNodes]) if (node.data?.includes("_")) node.replaceWith(...node.data.split(/(\S{20,})/).flatMap(parted));
  }
  return h("article.sheet",
    h("p.printed.blank", "Patient’s name or number: ", reference && h("strong", reference)),
    sheet,
    printedValues(model, patient),
    h("div.actions",
      button("Print", () => print()),
      h("span.hint", `Model ${answer.model.name}, version ${answer.model.version}. Assessed ${moment(time)}.`,
        reference && (inLedger ? ` In the ledger as ${reference}.` : " This model keeps no ledger."))));
}

/** Only a long name may wrap inside itself, and a number never does. */
const parted = (text, at) => (at % 2 ? breakable(text) : text);

/** On paper this stands in for the form. */
function printedValues(model, patient) {
  const written = (value) => (typeof value === "number" ? exact(value) : value);
  return h("section.printed",
    h("h2", "Values entered"),
    h("dl.values", model.columns.filter(({ name }) => Object.hasOwn(patient, name)).map((column) => {
      const value = patient[column.name];
      // A typed text may have its unit already.
      return h("div", h("dt", title(column)), " ", h("dd", /[\d.]$/.test(value) ? withUnit(written(value), column) : value));
    })));
}
