// An answer's warnings in brief. Each also stands in full beside its field, but paper has no fields.

import { h, warning } from "../dom.js";
import { some } from "../format.js";
import { columnOf, retitled, title } from "../wording.js";
import { isUnsure } from "./verdict.js";

const MOST_NAMED = 5;
const OF_REASONS = ["rules_disagree", "small_class", "few_outcomes"]; // an unsure answer shows no rule or class

export function cautions(model, answer) {
  const { risk_if_known: ifKnown } = answer;
  const warnings = answer.warnings.filter(({ code }) => !(OF_REASONS.includes(code) && isUnsure(answer)));
  const gathered = new Map([
    ["out_of_range", "Outside the training range, so check the value and its unit"],
    ["unseen_level", "Never seen in training"],
    ["read_as_bound", "Given with < or >, and read as that bound"],
    ["missing_value_matters", "Blank, and could change the answer"],
    ["unmeasured_matters", "Blank, and being unmeasured itself moves the risk"],
    ["missing_value", ifKnown ? "Blank, which was rare in training" : "Blank, so a typical value was assumed"],
  ]);
  const isGathered = ({ code, feature }) => gathered.has(code) && columnOf(model, feature);
  const lines = warnings.filter((notice) => !isGathered(notice)).map(({ feature, message }) => retitled(model, feature, message));
  const named = new Set();
  for (const [code, text] of gathered) {
    const features = warnings.filter((notice) => notice.code === code && isGathered(notice))
      .map(({ feature }) => feature).filter((feature) => !named.has(feature));
    for (const feature of features) named.add(feature);
    const titles = features.map((feature) => title(columnOf(model, feature)));
    if (titles.length) lines.push([`${text}: `, h("strong", some(titles, MOST_NAMED)), "."]);
  }
  return lines.length > 0 && h("div.cautions", lines.map((line) => warning(line)));
}
