// What happened to patients like this one, and who is in the class.

import { legend } from "../charts/frame.js";
import { MOST_ICONS, iconArray, personKey } from "../charts/icons.js";
import { h, table } from "../dom.js";
import { chance, count, number, percent, plural, span } from "../format.js";
import { READABLE_TERMS, membership, quoted, termTitle } from "../wording.js";

/** Format 1 has no `similar`. Its nearest record is of the members who get the same prediction. */
export function similarPatients(model, { reference_class: { similar, same_side: sameSide }, decision_threshold: limit }) {
  const { size, positives } = similar ?? sameSide;
  const heading = h("h3", "Similar patients");
  if (!size) return h("section.similar", heading, h("p", "The class has no record of patients like this one."));
  const share = `${count(positives)} of ${plural(size, "past patient")}`;
  const who = similar
    ? `whose own risk was ${span({ low: similar.lowest_risk, high: similar.highest_risk }, limit)}`
    : "who get this patient’s prediction";
  const entry = (positive, members) => [personKey(positive), `${count(members)} ${quoted(model, positive)} (${percent(members / size)})`];
  return h("section.similar",
    h("div",
      heading,
      h("p", `The outcome was “${model.positive_label}” for `, h("strong", share), ` in the class ${who}.`),
      legend([entry(true, positives), entry(false, size - positives)]),
      size > MOST_ICONS && h("p.hint", `They are drawn as ${MOST_ICONS} figures.`)),
    iconArray(size, positives, `${share} turned out ${quoted(model, true)}`));
}

export function referenceClass(model, { reference_class: group }) {
  const figure = ({ kind }, value) => (kind === "number" ? number(value) : percent(value));
  const rows = group.profile.map((contrast) => [
    termTitle(model, contrast) + (contrast.kind === "number" ? ", on average" : ""),
    h("strong", figure(contrast, contrast.members)),
    figure(contrast, contrast.others),
  ]);
  const { estimate, low, high } = group.expected_error;
  const definition = h("p.definition", membership(model, group));
  return h("section.members",
    h("h3", `Reference class: ${plural(group.size, "past patient")}`),
    group.terms.length <= READABLE_TERMS
      ? definition
      : [h("p", `A weighted sum of ${group.terms.length} terms decides who is a member. This patient is one.`),
          h("details", h("summary", "The exact definition"), definition)],
    rows.length > 0 && table("How members differ", ["What sets them apart", "Members", "Others"], rows, [1, 2]),
    h("p.class-error", "Expect the rule to be wrong for ", h("strong", chance(estimate)), " of new members ",
      `(95% interval ${chance(low)} to ${chance(high)}). That is about the whole class, not this patient.`));
}
