// How this patient's values add up to the risk.

import { waterfall } from "../charts/waterfall.js";
import { h } from "../dom.js";
import { exact, plural, risk, signed, some, threshold } from "../format.js";
import { alertLevel, columnOf, readable, riskTerm, termTitle, title } from "../wording.js";
import { isUnsure } from "./verdict.js";

const SHOWN = 7; // with the rule's own terms, which are always shown
const NEGLIGIBLE = 0.005;

const sum = (terms) => terms.reduce((total, { points }) => total + points, 0);

/** The largest terms, and one step for all the others. */
function gathered(terms) {
  const isShown = (term, rank) => term.marked || (rank < SHOWN && Math.abs(term.points) >= NEGLIGIBLE);
  const rest = terms.filter((term, rank) => !isShown(term, rank));
  if (rest.length < 2) return terms;
  return [...terms.filter(isShown), { name: plural(rest.length, "smaller term"), points: sum(rest) }];
}

export function points(model, answer) {
  const { risk_terms: { baseline, terms }, decision_threshold: limit } = answer;
  const unsure = isUnsure(answer);
  const inRule = new Set(answer.reference_class && !unsure ? answer.rule.terms.map(({ feature }) => feature) : []);
  const idle = terms.filter((term) => term.imputed && !term.points);
  const steps = terms.filter((term) => !idle.includes(term)).map((term) =>
    ({ name: riskTerm(model, term), points: term.points, marked: inRule.has(term.feature) }));
  const defined = terms.filter((term) => term.feature === null && riskTerm(model, term) !== term.text);
  const allColumns = model.columns.map(({ name }) => ({ feature: name }));
  return h("section.points",
    h("h3", "How the risk adds up"),
    waterfall({
      start: { name: "Baseline", points: baseline },
      steps: gathered(steps),
      total: unsure ? "Total so far" : "This patient",
      cut: { name: threshold(limit), points: Math.log(limit / (1 - limit)) },
      riskOf: !unsure && ((logOdds, isTotal) => risk(isTotal ? answer.risk : 1 / (1 + Math.exp(-logOdds)), limit)),
    }),
    defined.map(({ text, points: earned }) => h("p.hint", `${readable(model, { text, terms: allColumns })} (${signed(earned)}).`)),
    h("p.hint",
      `Points are log odds, from the average patient’s. The dashed line is ${alertLevel(model)}.`,
      inRule.size > 0 && " The rule’s variables are in bold.",
      idle.length > 0 && ` Blank, with no points: ${some(idle.map(({ feature }) => title(columnOf(model, feature))), 4)}.`));
}

/** A robust version of format 1 has no points, but its rule's terms add up in the same way. */
export function effects(model, { rule }) {
  const ranked = rule.terms.toSorted((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  const value = (term) => (term.imputed ? "assumed" : term.kind === "number" ? exact(term.value) : term.value ? "yes" : "no");
  return h("section.points",
    h("h3", "How the score adds up"),
    waterfall({
      start: { name: "A typical patient", points: rule.terms.reduce((total, term) => total + term.weight * term.fill, 0) },
      steps: gathered(ranked.map((term) => ({ name: `${termTitle(model, term)}: ${value(term)}`, points: term.contribution }))),
      total: "This patient",
      cut: { name: "Cut-off", points: rule.threshold },
    }),
    h("p.hint", "Each step is how far a value moves the score from a typical patient’s."));
}
