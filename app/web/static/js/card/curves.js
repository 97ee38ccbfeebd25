// What each column adds to the risk.

import { levelCurve, numberCurve } from "../charts/curve.js";
import { h } from "../dom.js";
import { signed } from "../format.js";
import { columnOf, titleWithUnit } from "../wording.js";

const SHOWN = 8;
const LEAST_REACH = 1; // in points, so that small effects do not look large

export function curves(model, reply) {
  const all = reply.curves.filter(({ points }) => points.length);
  const knots = all.flatMap(({ points }) => points);
  const range = [
    knots.reduce((least, { low }) => Math.min(least, low), -LEAST_REACH),
    knots.reduce((most, { high }) => Math.max(most, high), LEAST_REACH),
  ];

  function figure(curve) {
    const column = columnOf(model, curve.feature);
    const name = titleWithUnit(column);
    return h("figure",
      h("h3", name),
      curve.type === "number" ? numberCurve(curve, name, range) : levelCurve(curve, range),
      h("p.hint", [
        column.direction && `Set to only ${column.direction === "increasing" ? "rise" : "fall"}.`,
        Math.abs(curve.unmeasured) >= 0.005 && `Not being measured earns ${signed(curve.unmeasured)}.`,
      ].filter(Boolean).join(" ") || null));
  }

  const rest = h("div.multiples");
  return h("section.panel",
    h("h2", "What moves the risk"),
    h("p.prose",
      "Each value earns points, which add up to the log odds of the risk. Zero is the average patient, and one point ",
      "nearly triples the odds. Shading is the 95% band. The columns that matter most come first."),
    h("div.multiples", all.slice(0, SHOWN).map(figure)),
    all.length > SHOWN && h("details", { ontoggle: () => rest.hasChildNodes() || rest.append(...all.slice(SHOWN).map(figure)) },
      h("summary", `${all.length - SHOWN} more`), rest));
}
