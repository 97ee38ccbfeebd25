// The members as counts in boxes, for those who may not see another patient's row.

import { h, svg, table } from "../dom.js";
import { count } from "../format.js";
import { quoted } from "../wording.js";
import { mark } from "./marks.js";

const LINE = 14;
const DIGIT = 7.5;
const SYMBOL = 13;
const TRIES = [0, 1, 2, 3, 4, 5, 6, 7, 8].map((step) => step / 8);

const about = (members) => `≈${count(members)}`;

/** A bin's counts as labels: one for both outcomes, or one each if the outcomes have a row each. */
function labelsOf(plane, bin) {
  const counts = [[true, bin.positives], [false, bin.negatives]].filter(([, members]) => members !== null);
  const common = { across: plane.x.bins[bin.index[0]], holds: bin.rule_holds };
  if (bin.index.length > 1) return [{ ...common, up: plane.y.bins[bin.index[1]], counts }];
  return counts.map((one) => ({ ...common, up: plane.y.bins[Number(one[0])], counts: [one] }));
}

const overlap = (one, other) =>
  Math.max(0, (one.width + other.width) / 2 - Math.abs(one.x - other.x)) *
  Math.max(0, (one.height + other.height) / 2 - Math.abs(one.y - other.y));

/** In its box, clear of what is `taken`, and as near as may be to the middle of its side of the line. */
function position(plane, { across, up, holds }, width, height, taken) {
  const own = plane.part(across, up, holds);
  const corners = own.length ? own : plane.part(across, up, !holds);
  const [x, y] = [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
  const within = (cell, size, share) => cell.start + size / 2 + 2 + share * (cell.end - cell.start - size - 4);
  const spots = TRIES.flatMap((i) => TRIES.map((j) =>
    ({ x: within(across, width, i), y: plane.height - within(up, height, j), width, height })));
  const cost = (spot) => Math.hypot(spot.x - x, spot.y - y) + taken.reduce((sum, box) => sum + overlap(spot, box), 0);
  return spots.reduce((best, spot) => (cost(spot) < cost(best) ? spot : best));
}

export function countLabels(plane, bins, [x, y]) {
  const taken = [{ x, y, width: 24, height: 24 }];
  return bins.flatMap((bin) => labelsOf(plane, bin)).map((label) => {
    const width = SYMBOL + DIGIT * Math.max(...label.counts.map(([, members]) => about(members).length));
    const spot = position(plane, label, width, LINE * label.counts.length, taken);
    taken.push(spot);
    return label.counts.map(([positive, members], line) => {
      const [left, middle] = [spot.x - width / 2, spot.y - spot.height / 2 + LINE * (line + 0.5)];
      return [mark(positive, left + 5, middle, 4.4), svg("text.count", { x: left + SYMBOL, y: middle + 4.5 }, about(members))];
    });
  });
}

export function countTable(model, plane, bins, titles, leastCount) {
  const shown = (members) => (members === null ? `under ${leastCount}` : about(members));
  const rows = bins.map((bin) => [
    ...bin.index.map((index, axis) => [plane.x, plane.y][axis].bins[index].name),
    quoted(model, bin.rule_holds),
    shown(bin.positives),
    shown(bin.negatives),
  ]);
  const headings = [...titles, "Rule says", `Turned out ${quoted(model, true)}`, `Turned out ${quoted(model, false)}`];
  return h("details",
    h("summary", "The counts as a table"),
    table("Counts", headings, rows, [titles.length + 1, titles.length + 2]));
}
