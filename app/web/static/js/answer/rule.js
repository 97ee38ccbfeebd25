// A short rule as a sentence. Where it comes down to yes-or-no questions and one cut-off, it is said so.

import { h } from "../dom.js";
import { exact, list, number, signed, some } from "../format.js";
import { columnOf, namesOutcome, quoted, retitled, riskTerm, title, withUnit } from "../wording.js";

const MOST_CARRIED = 3;

export const act = (model, holds) => (namesOutcome(model) ? `Predict ${quoted(model, holds)}` : holds ? "Alert" : "No alert");

export function ruleInWords(model, answer) {
  const { rule, reference_class: group } = answer;
  const words = new RuleWords(model, rule, answer.whole_numbers);
  const condition = words.condition();
  const always = answer.risk_terms
    ? `. The rule says so for every value of ${words.variables()} that training saw.`
    : " for everyone in this patient’s reference class.";
  return [
    h("p.rule",
      condition === true || condition === false
        ? act(model, condition) + (words.variables() ? always : ". None of the values given moves the risk.")
        : condition
          ? [`${act(model, true)} when `, h("strong", condition), "."]
          : [`${act(model, true)} when the score reaches its cut-off. `, words.directions()]),
    !answer.risk_terms && group.same_side.size === group.size && h("p.hint",
      "The rule says the same of every member. The reason is therefore the class itself, which is described below."),
  ];
}

/** Where each number alone would tip the answer. These are the model's, which may bend where the rule cannot. */
export function tippingPoints(model, { rule, tipping_points: tips }) {
  if (tips?.length) {
    return h("p.tips", "With all else as it is, the answer would change at ",
      tips.map(({ feature, text }, index) => [index > 0 && ", or at ", h("strong", retitled(model, feature, text))]), ".");
  }
  return tips && rule.terms.every(({ kind, weight }) => weight && kind === "number") &&
    h("p.tips", "No one of these values alone would change the answer.");
}

export function carriedPoints(model, { rule, risk_terms: { terms } }) {
  const byColumn = terms.some(({ feature }) => feature !== null); // the paper's method has no such points
  const others = terms.filter(({ feature, points }) => byColumn && points && !rule.terms.some((term) => term.feature === feature));
  const named = others.map((term) =>
    `${term.feature === null ? riskTerm(model, term) : title(columnOf(model, term.feature))} (${signed(term.points)})`);
  return h("p.carried", h("strong", "This rule is for this patient only."),
    others.length > 0 && [
      ` Its cut-off carries the other columns’ points, ${signed(others.reduce((sum, { points }) => sum + points, 0))} in all: `,
      some(named, MOST_CARRIED), ".",
    ]);
}

const holdsAt = (term, value, cut) => (term.weight > 0 ? value >= cut : value <= cut);

/** The whole number nearest the cut-off at which the rule holds. */
const lastToHold = (term, cut) => (term.weight > 0 ? Math.ceil(cut) : Math.floor(cut)) + 0;

const isFlag = ({ value }, { low, high }) => low === 0 && high === 1 && (value === 0 || value === 1);

/** Rounded, but never to the other side of this patient's value. */
function cutText(term, cut, column) {
  let digits = 3;
  while (digits < 17 && holdsAt(term, term.value, Number(cut.toPrecision(digits))) !== holdsAt(term, term.value, cut)) digits++;
  while (digits < 17 && Math.abs(cut) >= 10 ** digits) digits++;
  return withUnit(number(cut, digits), column);
}

export class RuleWords {
  /** wholeNumbers: the columns that held only whole numbers in training. */
  constructor(model, rule, wholeNumbers) {
    const terms = rule.terms.filter((term) => term.weight);
    this.model = model;
    this.threshold = rule.threshold;
    this.wholeNumbers = wholeNumbers ?? [];
    this.numbers = terms.filter((term) => term.kind === "number");
    this.flags = terms.filter((term) => term.kind !== "number");
  }

  /** When the rule holds: a clause, true for always, false for never, or null if only a sum can say. */
  condition() {
    const { flags, numbers } = this;
    if (numbers.length > 1 || flags.length + numbers.length > 2 || flags.some((term) => term.imputed)) return null;
    return this.given(flags, this.threshold);
  }

  /** The condition, with `needed` points still to come from these flags and the number. */
  given([flag, ...rest], needed) {
    if (!flag) return this.numbers.length ? this.cutOff(this.numbers[0], needed) : needed <= 0;
    const helps = flag.weight > 0;
    const [best, worst] = [helps, !helps].map((on) => this.given(rest, needed - on * flag.weight));
    const state = this.state(flag, helps);
    if (best === worst) return best;
    if (best === true) return worst ? `${state}, or when ${worst}` : state;
    return worst ? `${worst}, or when ${state} and ${best}` : `${state} and ${best}`;
  }

  /** A cut-off beyond every past patient, and beyond this one, decides nothing. */
  cutOff(term, needed) {
    const column = columnOf(this.model, term.feature);
    const cut = needed / term.weight;
    const marks = [column.low, column.high, term.value];
    const holds = holdsAt(term, term.value, cut);
    if (marks.every((value) => holdsAt(term, value, cut) === holds)) return holds;
    const side = `at ${term.weight > 0 ? "least" : "most"} `;
    if (!this.isWhole(term)) return `${title(column)} is ${side}${cutText(term, cut, column)}`;
    return `${title(column)} is ${isFlag(term, column) ? "" : side}${withUnit(exact(lastToHold(term, cut)), column)}`;
  }

  isWhole({ feature, value }) {
    return this.wholeNumbers.includes(feature) && Number.isInteger(value);
  }

  variables() {
    return list([...new Set([...this.numbers, ...this.flags].map((term) => title(columnOf(this.model, term.feature))))]);
  }

  state(term, on) {
    const column = columnOf(this.model, term.feature);
    if (term.kind === "missing") return `${title(column)} is ${on ? "missing" : "known"}`;
    const others = column.levels.filter((level) => level !== term.level);
    if (on) return `${title(column)} is ${term.level}`;
    return `${title(column)} is ${others.length === 1 ? others[0] : `not ${term.level}`}`;
  }

  directions() {
    const clauses = [
      ...this.numbers.map((term) =>
        `${title(columnOf(this.model, term.feature))} is ${term.weight > 0 ? "higher" : "lower"}`),
      ...this.flags.map((term) => this.state(term, term.weight > 0)),
    ];
    const parts = new Intl.ListFormat("en-GB").formatToParts(clauses);
    return ["The score rises when ",
      parts.map(({ type, value }) => (type === "element" ? h("strong", value) : `${value}when `)), "."];
  }
}
