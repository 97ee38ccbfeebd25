// The members as counts in boxes, for those who may not see another patient's row.

import { through } from "../charts/frame.js";
import { h, svg, table } from "../dom.js";
import { count } from "../format.js";
import { quoted, says } from "../wording.js";
import { mark } from "./marks.js";

const LINE = 16;
const DIGIT = 10;
const SYMBOL = 13;
const GAP = 2;
const TRIES = Array.from({ length: 41 }, (_, step) => step / 40);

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

/**
 * Wholly on its own side of the line, clear of what is `taken`, and as near as may be to its box.
 * Null if that side has no room. `anchor` is set if the label had to leave its box.
 */
function position(plane, { across, up, holds }, width, height, taken) {
  const own = plane.part(across, up, holds);
  const corners = own.length ? own : plane.part(across, up, !holds);
  const [x, y] = [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
  const steps = (length, size) => TRIES.map((share) => size / 2 + GAP + share * (length - size - 2 * GAP));
  const isOnSide = (spot) => [-1, 1].every((i) => [-1, 0, 1].every((j) =>
    plane.holdsAt(spot.x + i * (width / 2 + GAP), spot.y + j * (height / 2 + GAP)) === holds));
  const box = { x: (across.start + across.end) / 2, y: plane.height - (up.start + up.end) / 2, width: across.end - across.start, height: up.end - up.start };
  const spots = steps(plane.width, width).flatMap((i) => steps(plane.height, height).map((j) => ({ x: i, y: j, width, height })))
    .filter(isOnSide);
  const cost = (spot) =>
    Math.hypot(spot.x - x, spot.y - y) + (width * height - overlap(spot, box)) / 4 + taken.reduce((sum, other) => sum + 2 * overlap(spot, other), 0);
  const best = spots.map((spot) => [cost(spot), spot]).sort(([one], [other]) => one - other)[0]?.[1];
  return best ? { ...best, anchor: overlap(best, box) < (width * height) / 2 && own.length > 0 && [x, y] } : null;
}

/** Gives the labels, and how many found no room. */
export function countLabels(plane, bins, [x, y]) {
  const taken = [{ x, y, width: 24, height: 24 }];
  const labels = bins.flatMap((bin) => labelsOf(plane, bin)).map((label) => {
    const width = SYMBOL + DIGIT * Math.max(...label.counts.map(([, members]) => about(members).length));
    const spot = position(plane, label, width, LINE * label.counts.length, taken);
    if (!spot) return null;
    taken.push(spot);
    const nearest = spot.anchor && [["x", "width"], ["y", "height"]].map(([at, size], axis) =>
      Math.max(spot[at] - spot[size] / 2, Math.min(spot[at] + spot[size] / 2, spot.anchor[axis])));
    return svg(label.holds ? "g.counts.inside" : "g.counts",
      nearest && svg("path.leader", { d: through([nearest, spot.anchor]) }),
      label.counts.map(([positive, members], line) => {
        const [left, middle] = [spot.x - width / 2, spot.y - spot.height / 2 + LINE * (line + 0.5)];
        return [mark(positive, left + 5, middle, 4.4), svg("text.count", { x: left + SYMBOL, y: middle + 5 }, about(members))];
      }));
  });
  return { labels, unplaced: labels.filter((label) => !label).length };
}

export function countTable(model, plane, bins, titles, leastCount) {
  const shown = (members) => (members === null ? `under ${leastCount}` : about(members));
  const rows = bins.map((bin) => [
    ...bin.index.map((index, axis) => [plane.x, plane.y][axis].bins[index].name),
    says(model, bin.rule_holds),
    shown(bin.positives),
    shown(bin.negatives),
  ]);
  const headings = [...titles, "Rule says", `Turned out ${quoted(model, true)}`, `Turned out ${quoted(model, false)}`];
  return h("details",
    h("summary", "The counts as a table"),
    table("Counts", headings, rows, [titles.length + 1, titles.length + 2]));
}
