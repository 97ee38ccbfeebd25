// The groups that a simple rule predicts best.

import { get, modelPath } from "../api.js";
import { h, table } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { later } from "../later.js";
import { readable } from "../wording.js";
import { estimate } from "./performance.js";

export const subgroups = (model) =>
  h("section.panel",
    h("h2", "Groups that a simple rule predicts best"),
    h("p.prose",
      "Only groups in which the rule is clearly less often wrong than outside are listed. ",
      "The errors are on held-out patients, who had no say in the rule or the group."),
    later(get(modelPath(model.name, model.version, "/subgroups")), (reply) => {
      const groups = worthShowing(reply.subgroups);
      return groups.length
        ? h("div.measures.subgroups", table("Subgroups", ["Rule", "Members", "Wrong inside", "Wrong outside"], groups.map((group) => row(model, group))))
        : h("p", "None was found.");
    }));

/** By Newcombe's interval for the difference of two shares. */
const isBetter = ({ error: inside, error_outside: outside }) =>
  outside && outside.estimate - inside.estimate > Math.hypot(inside.high - inside.estimate, outside.estimate - outside.low);

/** The best group for each set of columns that a rule uses. */
export function worthShowing(groups) {
  const columns = ({ rule }) => JSON.stringify(rule.terms.map(({ feature }) => feature).sort());
  return groups.filter(isBetter).filter((group, index, all) => all.findIndex((other) => columns(other) === columns(group)) === index);
}

const row = (model, group) => [
  [
    readable(model, group.rule),
    h("details",
      h("summary", `Who is in the group (${plural(group.reference_class.terms.length, "term")})`),
      h("p.hint", readable(model, group.reference_class))),
  ],
  [h("strong", count(group.size)), " ", h("span.hint", plural(group.positives, "case"))],
  estimate(group.error, percent),
  estimate(group.error_outside, percent),
];
