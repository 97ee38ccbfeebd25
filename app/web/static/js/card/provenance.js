// What a version was made from.

import { facts, h, table } from "../dom.js";
import { fixed, percent, plural, some, threshold } from "../format.js";
import { OPTIONS, SHARES } from "../plain.js";
import { titleWithUnit, trainingRange } from "../wording.js";

const SHOWN_ELSEWHERE = new Set([
  "name", "dataset_id", "target", "positive_label", "features", "exclude", "columns", "seed", "promote",
]);

export function provenance({ options, card, fingerprint, ignored_columns: ignored, target }) {
  const chosen = Object.entries(options).filter(([name, value]) => value !== null && !SHOWN_ELSEWHERE.has(name));
  const unused = ignored.filter((name) => name !== target);
  return facts([
    ...chosen.map(([name, value]) => [
      OPTIONS[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " "),
      SHARES.includes(name) ? threshold(value) : String(value),
    ]),
    card.revision?.recalibrated_on.length > 0 &&
      ["Recalibration", `${fixed(card.revision.intercept, 3)} + ${fixed(card.revision.slope, 3)} × the trained log odds`],
    unused.length > 0 && ["Columns not used", some(unused, 30)],
    ["Seed", card.seed],
    ["Software", Object.entries(card.software).map((pair) => pair.join(" ")).join(", ")],
    ["File’s SHA-256", h("code", fingerprint)],
  ]);
}

export const inputs = ({ columns }) =>
  h("details",
    h("summary", `The ${plural(columns.length, "column")} that it asks for`),
    table("Input columns", ["Column", "In training", "Missing"], columns.map((column) => [
      titleWithUnit(column),
      column.type === "number" ? trainingRange(column) : some(column.levels, 8),
      percent(column.missing_share, 1),
    ]), [2]));
