// A robust model's one rule.

import { h, table } from "../dom.js";
import { number } from "../format.js";
import { act } from "../answer/rule.js";
import { termTitle } from "../wording.js";

const DIGITS = 5; // a long sum of rounded weights must still come out right

export const rule = (model) =>
  h("section.panel",
    h("h2", "The rule"),
    h("p.prose",
      `${act(model, true)} when the sum of weight × value reaches `, h("strong", number(model.rule.threshold, DIGITS)),
      ". A statement counts 1 if it is true, and 0 if not."),
    h("div.prose", table("The rule’s terms", ["Variable", "Weight", "Value if blank"], model.rule.terms.map((term) =>
      [termTitle(model, term), number(term.weight, DIGITS), term.kind === "missing" ? "1" : number(term.fill, DIGITS)]), [1, 2])));
