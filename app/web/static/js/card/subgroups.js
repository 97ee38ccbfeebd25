// The groups that a simple rule predicts best.

import { RuleWords, act } from "../answer/rule.js";
import { get, modelPath } from "../api.js";
import { h, table } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { later } from "../later.js";
import { READABLE_TERMS, membership, readable } from "../wording.js";
import { estimate } from "./performance.js";

export const subgroups = (model) =>
  h("section.panel",
    h("h2", "Groups that a simple rule predicts best"),
    h("p.prose",
      "Only groups in which the rule is clearly less often wrong than outside are listed. ",
      "The errors are on held-out patients, who had no say in the rule or the group.",
      model.card.revision && " These rules are those of the model as it was trained, before its revision."),
    later(get(modelPath(model.name, model.version, "/subgroups")), (reply) => {
      const groups = worthShowing(model, reply.subgroups);
      return groups.length
        ? h("div.measures.subgroups", table("Subgroups", ["Rule and group", "Members", "Wrong inside", "Wrong outside"], groups.map((group) => row(model, group))))
        : h("p", "None was found.");
    }));

/** By Newcombe's interval for the difference of two shares. */
const isBetter = ({ error: inside, error_outside: outside }) =>
  outside && outside.estimate - inside.estimate > Math.hypot(inside.high - inside.estimate, outside.estimate - outside.low);

/** When the rule holds, as `RuleWords` gives it. */
const condition = (model, { rule }) =>
  new RuleWords(model, { ...rule, terms: rule.terms.map((term) => ({ ...term, value: term.fill })) }).condition();

/** The best group for each set of columns that a rule uses, and for each rule that is the same for everyone. */
export function worthShowing(model, groups) {
  function gist(group) {
    const always = condition(model, group);
    return JSON.stringify(typeof always === "boolean" ? always : group.rule.terms.map(({ feature }) => feature).sort());
  }
  return groups.filter(isBetter).filter((group, index, all) => all.findIndex((other) => gist(other) === gist(group)) === index);
}

function ruleText(model, group) {
  const when = condition(model, group);
  if (when === null) return act(model, true) + readable(model, { ...group.rule, text: group.rule.text.slice(model.positive_label.length) });
  return typeof when === "boolean" ? `${act(model, when)} for everyone in this group` : `${act(model, true)} when ${when}`;
}

function row(model, group) {
  const { terms } = group.reference_class;
  const members = h("p.hint", membership(model, group.reference_class));
  return [
    [
      ruleText(model, group),
      terms.length > READABLE_TERMS ? h("details", h("summary", `Who is in the group (${terms.length} terms)`), members) : members,
    ],
    [h("strong", count(group.size)), " ", h("span.hint", plural(group.positives, "case"))],
    estimate(group.error, percent),
    estimate(group.error_outside, percent),
  ];
}
