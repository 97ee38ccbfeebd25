// A short rule as a sentence. Where it comes down to yes-or-no questions and one cut-off, it is said so.

import { h } from "../dom.js";
import { number } from "../format.js";
import { columnOf, quoted, title, withUnit } from "../wording.js";
import { isPositive } from "./verdict.js";

export function ruleInWords(model, answer) {
  const { rule, reference_class: group } = answer;
  const words = new RuleWords(model, rule);
  const yes = quoted(model, true);
  const condition = words.condition();
  return [
    h("p.rule",
      condition === true || condition === false
        ? `Predict ${quoted(model, condition)} for everyone in this patient’s reference class.`
        : condition
          ? [`Predict ${yes} when `, h("strong", condition), "."]
          : [`Predict ${yes} when the score below reaches its cut-off. `, words.directions()]),
    group.same_side.size === group.size && h("p.hint",
      `The rule gives every member ${quoted(model, isPositive(answer))}. `,
      "The reason for this prediction is therefore the class itself, which is described below."),
  ];
}

class RuleWords {
  constructor(model, rule) {
    const terms = rule.terms.filter((term) => term.weight);
    this.model = model;
    this.threshold = rule.threshold;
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
    const holds = (value, cut) => (term.weight > 0 ? value >= cut : value <= cut);
    const cut = needed / term.weight;
    const marks = [column.low, column.high, term.value];
    if (marks.every((value) => holds(value, cut) === holds(term.value, cut))) return holds(term.value, cut);
    let digits = 3;
    while (digits < 17 && holds(term.value, Number(cut.toPrecision(digits))) !== holds(term.value, cut)) digits++;
    while (digits < 17 && Math.abs(cut) >= 10 ** digits) digits++;
    return `${title(column)} is at ${term.weight > 0 ? "least" : "most"} ${withUnit(number(cut, digits), column)}`;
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
