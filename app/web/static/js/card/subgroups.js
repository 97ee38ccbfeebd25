// The groups that a simple rule predicts best.

import { get, modelPath } from "../api.js";
import { h, table } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { later } from "../later.js";
import { estimate } from "./performance.js";

export const subgroups = (model) =>
  h("section.panel",
    h("h2", "Groups that a simple rule predicts best"),
    h("p.prose",
      "The errors are on held-out patients, who had no say in the rule or the group. ",
      "A group is a real finding only if the rule is clearly less often wrong inside it than outside."),
    later(get(modelPath(model.name, model.version, "/subgroups")), (reply) =>
      reply.subgroups.length
        ? h("div.measures.subgroups",
            table("Subgroups", ["Rule", "Members", "Wrong inside", "Wrong outside"], reply.subgroups.map(row)))
        : h("p", "None was found.")));

const row = (group) => [
  [
    group.rule.text,
    h("details",
      h("summary", `Who is in the group (${plural(group.reference_class.terms.length, "term")})`),
      h("p.hint", group.reference_class.text)),
  ],
  [h("strong", count(group.size)), " ", h("span.hint", plural(group.positives, "case"))],
  estimate(group.error, percent),
  estimate(group.error_outside, percent),
];
