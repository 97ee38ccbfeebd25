// What the screen for wrong rows did, and the rows to check.

import { getText, modelPath } from "../api.js";
import { announce, download, facts, fill, h, table } from "../dom.js";
import { count, fixed, number, percent } from "../format.js";
import { later } from "../later.js";
import { plain } from "../plain.js";

const PAGE_ROWS = 15;
const MOST_GROUPS = 20;

export function screening(model, isAdmin) {
  const report = model.card.screening;
  const by = model.options.report_by;
  return h("section.panel",
    h("h2", "Suspect rows"),
    h("p.prose", plain(report.note)),
    facts([
      ["Rows left out", `${count(report.rows_left_out)} of ${count(report.rows)}`],
      ["Weight removed", percent(report.weight_removed, 1)],
      ["Widest variance", `${number(report.variance_before)} before, ${number(report.variance_after)} after`],
      report.duality_gap !== null && ["Solver’s duality gap", number(report.duality_gap, 2)],
    ]),
    report.by_group.length > 0 && [
      h("h3", `By ${by}, most affected first`),
      table("Weight removed by group", [by, "Rows", "Left out", "Weight removed"],
        report.by_group.slice(0, MOST_GROUPS).map((group) => [
          group.group || "(missing)", count(group.rows), count(group.rows_left_out), percent(group.weight_removed, 1),
        ]), [1, 2, 3]),
    ],
    isAdmin && [
      h("h3", "Rows to check, most suspect first"),
      later(getText(modelPath(model.name, model.version, "/row-weights")), (csv) => suspects(model, csv)),
    ]);
}

/** The service's own CSV: commas, doubled quotes, and a line end after every row. */
function* records(csv) {
  let record = [];
  for (const [, quoted, plain, end] of csv.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\r\n]*))(,|\r?\n)/gy)) {
    record.push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === ",") continue;
    yield record;
    record = [];
  }
}

function suspects(model, csv) {
  const [header, ...rows] = records(csv);
  const [row, line, id, weight, suspicion, reason] =
    ["row", "line", "id", "weight", "suspicion", "reason"].map((name) => header.indexOf(name));
  const ranked = rows.filter((one) => one[weight] < 1 || one[reason]).sort((a, b) => b[suspicion] - a[suspicion]);
  const ifNamed = (cell) => (id < 0 ? [] : [cell]);
  // Format 1 kept no lines.
  const headings = [line < 0 ? "Row, from 1" : "Line in the file", ...ifNamed(model.options.id_column), "Suspicion", "Weight", "Reason"];
  const figures = [headings.length - 3, headings.length - 2];
  const cells = (one) => [
    one[line] ?? String(Number(one[row]) + 1),
    ...ifNamed(one[id] || h("span.hint", "blank")),
    fixed(Number(one[suspicion]), 2),
    fixed(Number(one[weight]), 2),
    one[reason],
  ];
  const place = h("div.suspects");
  const tally = h("span.hint");
  const more = h("button", { type: "button", onclick: () => announce(show(4 * shown)) }, "Show more");
  let shown;

  function show(most) {
    shown = Math.min(most, ranked.length);
    fill(place, shown ? table("Rows to check", headings, ranked.slice(0, shown).map(cells), figures) : null);
    more.hidden = shown === ranked.length;
    return (tally.textContent = shown
      ? `Showing ${count(shown)} of the ${count(ranked.length)} rows that lost weight or a cell.`
      : "No row stood out enough to lose weight. A wrong row that looks like the others cannot be found.");
  }

  show(PAGE_ROWS);
  const onclick = () => download(csv, `${model.name}-${model.version}-row-weights.csv`);
  return [place, h("div.actions", more, h("button", { type: "button", onclick }, "Download all rows"), tally)];
}
