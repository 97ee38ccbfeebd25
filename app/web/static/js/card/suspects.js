// The training rows to check, most suspect first.

import { getText, modelPath } from "../api.js";
import { announce, download, fill, h, table } from "../dom.js";
import { count, fixed } from "../format.js";
import { later } from "../later.js";

const PAGE_ROWS = 15;

export const suspects = (model) => [
  h("h3", "Rows to check, most suspect first"),
  later(getText(modelPath(model.name, model.version, "/row-weights")), (csv) => listed(model, csv)),
];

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

function listed(model, csv) {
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
      ? `Showing ${count(shown)} of the ${count(ranked.length)} rows that lost weight, a cell or both.`
      : "No row stood out enough to lose weight. A wrong row that looks like the others cannot be found.");
  }

  show(PAGE_ROWS);
  const onclick = () => download(csv, `${model.name}-${model.version}-row-weights.csv`);
  return [place, h("div.actions", more, h("button", { type: "button", onclick }, "Download all rows"), tally)];
}
