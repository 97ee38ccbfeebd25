// A rule with this patient's numbers put in, so that it can be checked by hand.

import { button, h, table } from "../dom.js";
import { exact, fixed, number, rounded } from "../format.js";
import { namesOutcome, quoted, termTitle } from "../wording.js";
import { isPositive } from "./verdict.js";

const MOST_UNFOLDED = 12; // terms on a screen; paper has them all

/** Rounded as far as still lets the printed figures add up to the right side of the cut-off. */
function roundedSum({ terms, threshold }, holds) {
  for (let digits = 3; ; digits++) {
    const lines = terms.map((term) => ({
      term,
      value: term.imputed ? rounded(term.value, digits) : term.value,
      weight: rounded(term.weight, digits),
    }));
    const largest = Math.max(Math.abs(threshold), ...lines.map(({ value, weight }) => Math.abs(value * weight))) || 1;
    const places = Math.min(20, Math.max(digits - 1, digits - 2 - Math.floor(Math.log10(largest))));
    const cut = (figure) => Number(figure.toFixed(places));
    for (const line of lines) line.points = cut(line.value * line.weight);
    const total = cut(lines.reduce((sum, { points }) => sum + points, 0));
    if (total >= cut(threshold) === holds || digits === 15) {
      return { lines, total, digits, show: (figure) => (Math.abs(figure) < 1e9 ? fixed(figure, places) : number(figure, digits)) };
    }
  }
}

function termValue(term, value, isAssumed) {
  if (term.imputed) return [number(value, 6), " ", h("span.badge.assumed", isAssumed ? "assumed" : "blank")];
  return term.kind === "number" ? exact(value) : `${value ? "yes" : "no"} (${value})`;
}

export function scoreTable(model, answer) {
  const holds = isPositive(answer);
  const { lines, total, digits, show } = roundedSum(answer.rule, holds);
  const rows = lines.map(({ term, value, weight, points }) =>
    [termTitle(model, term), termValue(term, value, !answer.risk_terms), `× ${number(weight, Math.max(digits, 12))}`, show(points)]);
  const isLong = rows.length > MOST_UNFOLDED;
  const unfold = ({ target }) => {
    target.closest(".score").classList.remove("folded");
    target.parentElement.nextElementSibling.focus();
    target.parentElement.remove();
  };
  return h(isLong ? "div.score.summed.long.folded" : "div.score.summed",
    isLong && h("p.unprinted", button(`Show its ${rows.length} terms, to check by hand`, unfold)),
    table("The rule with this patient’s values", ["Variable", "Patient", "Weight", "Product"],
      [...rows, ["Score", "", "", show(total)]], [1, 2, 3]),
    h("p",
      `The score of ${show(total)} ${holds ? "reaches" : "is under"} the cut-off of ${show(answer.rule.threshold)}, `,
      namesOutcome(model) ? `so the prediction is ${quoted(model, holds)}.` : `so there is ${holds ? "an" : "no"} alert.`),
    lines.some(({ term }) => term.imputed) && h("p.hint",
      answer.risk_terms
        ? "A blank is given the value that earns no points."
        : "An assumed value is typical of past patients. For yes or no, it is the share for whom it was yes."));
}
