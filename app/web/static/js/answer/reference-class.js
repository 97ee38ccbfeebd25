// Who is in the class, and the rule's record there. Nothing here is this patient's own risk.

import { h, table } from "../dom.js";
import { chance, count, number, percent, plural } from "../format.js";
import { key } from "../picture/marks.js";
import { quoted, termTitle } from "../wording.js";

export function referenceClass(model, { reference_class: group }) {
  return h("div.panel.record",
    h("section.members", h("h3", "Who is in the class"), members(model, group)),
    h("section.same-side", h("h3", "On this patient’s side of the line"), sameSide(model, group.same_side)),
    h("section.class-error", h("h3", "In the class as a whole"), classError(group)));
}

function members(model, group) {
  const figure = ({ kind }, value) => (kind === "number" ? number(value) : percent(value));
  const rows = group.profile.map((contrast) => [
    termTitle(model, contrast) + (contrast.kind === "number" ? ", on average" : ""),
    h("strong", figure(contrast, contrast.members)),
    figure(contrast, contrast.others),
  ]);
  return [
    h("p", h("strong", plural(group.size, "past patient")), ", in a group that this patient also falls into.",
      rows.length > 0 && " What most sets them apart from the other past patients:"),
    rows.length > 0 && table("How members differ", ["Variable", "Members", "Others"], rows, [1, 2]),
    h("details", h("summary", "The exact definition"), h("p.hint", `A patient is a member if ${group.text}`)),
  ];
}

function sameSide(model, { size, positives }) {
  if (!size) return h("p", "No member is on this side, so the class has no record of patients like this one.");
  const line = (positive, members) =>
    h("li", key(positive), h("strong", count(members)), ` turned out ${quoted(model, positive)} (${percent(members / size)})`);
  return [
    h("p", h("strong", plural(size, "member")), size === 1 ? " gets" : " get", " the same prediction as this patient."),
    h("div.split", { "--share": percent(positives / size, 1), "aria-hidden": "true" }),
    h("ul.outcomes", line(true, positives), line(false, size - positives)),
  ];
}

function classError({ expected_error: { estimate, low, high }, training_errors: errors, size }) {
  return [
    h("p", "Expect the rule to be wrong for ", h("strong", chance(estimate)), " of new patients in this class ",
      `(95% interval ${chance(low)} to ${chance(high)}).`),
    h("p.hint",
      "That describes the class, and is not this patient’s risk. ",
      `It was wrong for ${count(errors)} of the ${plural(size, "member")}, but it was chosen to fit them.`),
  ];
}
