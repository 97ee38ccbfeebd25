// A robust model's long rule: what moves this patient's score most.

import { h, table } from "../dom.js";
import { fixed, plural, rounded } from "../format.js";
import { quoted, termTitle } from "../wording.js";
import { scoreTable, termValue } from "./score.js";

const MOST_TERMS = 10;

export function effects(model, answer) {
  const ranked = answer.rule.terms.toSorted((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  const lines = ranked.slice(0, MOST_TERMS).map((term) =>
    [termTitle(model, term), termValue(term, term.imputed ? rounded(term.value, 3) : term.value), term.contribution]);
  const rest = ranked.slice(MOST_TERMS);
  if (rest.length) {
    lines.push([plural(rest.length, "other term"), "", rest.reduce((sum, term) => sum + term.contribution, 0)]);
  }
  const largest = Math.max(...lines.map(([, , effect]) => Math.abs(effect))) || 1;
  const rows = lines.map(([name, value, effect]) => [
    name,
    value,
    `${effect >= 0.005 ? "+" : ""}${fixed(effect, 2)}`,
    h(effect > 0 ? "div.push.raises" : "div.push", { "--size": Math.abs(effect) / largest }),
  ]);
  return h("section.panel.effects",
    h("h3", "What moves this patient’s risk"),
    h("p.prose",
      "This model has one rule for everyone, and no reference class. Each effect is how far a value moves ",
      `the score from a typical patient’s. A plus points to ${quoted(model, true)}.`),
    table("Effects", ["Variable", "Patient", "Effect", h("span.ends", h("span", "Lowers"), h("span", "Raises"))], rows, [1, 2]),
    h("details", h("summary", "The whole rule, to check by hand"), scoreTable(model, answer)));
}
