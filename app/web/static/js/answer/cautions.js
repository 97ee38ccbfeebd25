// An answer's warnings in brief. Each also stands in full beside its field, but paper has no fields.

import { h, warning } from "../dom.js";
import { clip, some } from "../format.js";
import { columnOf, reworded, title } from "../wording.js";

const MOST_NAMED = 5;
const GATHERED = new Map([
  ["out_of_range", "Far outside the training range, so check the value and its unit"],
  ["unseen_level", "Never seen in training"],
  ["missing_value_matters", "Not given, and could change the prediction"],
  ["missing_value", "Not given, so a typical value was assumed"],
]);

export function cautions(model, { warnings }) {
  const isGathered = ({ code, feature }) => GATHERED.has(code) && columnOf(model, feature);
  const lines = warnings.filter((notice) => !isGathered(notice)).map((notice) => reworded(model, notice));
  const named = new Set();
  for (const [code, text] of GATHERED) {
    const features = warnings.filter((notice) => notice.code === code && isGathered(notice))
      .map(({ feature }) => feature).filter((feature) => !named.has(feature));
    for (const feature of features) named.add(feature);
    const titles = features.map((feature) => clip(title(columnOf(model, feature)), 40));
    if (titles.length) lines.push([`${text}: `, h("strong", some(titles, MOST_NAMED)), "."]);
  }
  return lines.length > 0 && h("div.cautions", lines.map((line) => warning(line)));
}
