// An axis as a row of cells. Within a cell, values run evenly from `low` to `high`; a band has one value.

import { roundValues } from "../charts/frame.js";
import { number } from "../format.js";

const PADDING = 0.05; // of the range, so that no mark sits on the frame
const NEARBY = 0.25; // of the range; an axis stretches this far for an outlier, and beyond is squeezed
const SQUEEZED = 0.1; // of the length
const OUTER_BIN = 1.5; // of an inner bin's width, at most
const SCATTER = 0.76; // of a band's width
const UNKNOWN_BAND = 0.5; // of another band's width: few patients lack a value

export const UNKNOWN = "blank";

class Scale {
  /** cells: [{low, high, share}]. */
  constructor(cells, length, weight) {
    const total = cells.reduce((sum, { share }) => sum + share, 0);
    let end = 0;
    this.cells = cells.map((cell) => ({ ...cell, start: end, end: (end += (length * cell.share) / total) }));
    this.weight = weight;
    this.lines = this.cells.slice(1).map(({ start }) => start);
  }

  /** scatter: from 0 to 1, where in a band to stand. */
  at(value, scatter = 0.5) {
    const cell = this.cells.find(({ high }) => value <= high) ?? this.cells.at(-1);
    const share = cell.low === cell.high ? 0.5 + SCATTER * (scatter - 0.5) : (value - cell.low) / (cell.high - cell.low);
    return cell.start + share * (cell.end - cell.start);
  }

  valueAt(place) {
    const { low, high, start, end } = this.cells.find((cell) => place <= cell.end) ?? this.cells.at(-1);
    return low + ((high - low) * (place - start)) / (end - start);
  }
}

/** A patient whose value no past patient could have gets a band of their own. */
export function bandScale(axis, length, nameOf) {
  const values = [...new Set([...axis.bands, axis.patient])].sort((a, b) => a - b);
  const cells = values.map((value) => ({ low: value, high: value, share: nameOf(value) === UNKNOWN ? UNKNOWN_BAND : 1 }));
  const scale = new Scale(cells, length, axis.weight);
  scale.ticks = scale.cells.map(({ low }) => ({ at: scale.at(low), label: nameOf(low) }));
  scale.bins = axis.bands.map((value) => ({ ...scale.cells[values.indexOf(value)], name: nameOf(value) }));
  return scale;
}

/** Cells between the axis's ends, cut at `edges`. Positions far beyond get a squeezed cell. */
function spanning(axis, edges, length, positions) {
  const range = axis.high - axis.low;
  const [least, most] = [Math.min(axis.low, ...positions), Math.max(axis.high, ...positions)];
  const [farBelow, farAbove] = [least < axis.low - NEARBY * range, most > axis.high + NEARBY * range];
  const low = (farBelow ? axis.low : least) - PADDING * range;
  const high = (farAbove ? axis.high : most) + PADDING * range;
  const ends = [low, ...edges, high];
  const inner = ends.slice(1).map((end, index) => ({ low: ends[index], high: end, share: (end - ends[index]) / (high - low) }));
  const scale = new Scale([
    farBelow && { low: 2 * least - low, high: low, share: SQUEEZED },
    ...inner,
    farAbove && { low: high, high: 2 * most - high, share: SQUEEZED },
  ].filter(Boolean), length, axis.weight);
  const marked = edges.length ? edges : roundValues(low, high, 5);
  scale.lines = marked.map((value) => scale.at(value));
  scale.ticks = [
    ...marked.map((value) => ({ at: scale.at(value), label: number(value, 10) })),
    ...[farBelow && least, farAbove && most].filter((value) => value !== false)
      .map((value) => ({ at: scale.at(value), label: "⋯" })),
  ];
  scale.bins = scale.cells.slice(Number(farBelow)).slice(0, inner.length)
    .map((cell, index) => ({ ...cell, name: binName(...[index - 1, index].map((at) => at in edges && number(edges[at], 10))) }));
  scale.isSqueezed = farBelow || farAbove;
  return scale;
}

export const evenScale = (axis, length, positions) => spanning(axis, [], length, [axis.patient, ...positions]);

/** The outer bins have no end, so they are drawn only so far as leaves room for the others' counts. */
export function binScale(axis, length) {
  const { edges } = axis;
  // Lines at the ticks would look like the edges of boxes.
  if (!edges.length) return Object.assign(spanning(axis, edges, length, [axis.patient]), { lines: [] });
  const reach = OUTER_BIN * (edges.length > 1 ? edges[1] - edges[0] : Math.min(edges[0] - axis.low, axis.high - edges[0]));
  const drawn = { ...axis, low: Math.max(axis.low, edges[0] - reach), high: Math.min(axis.high, edges.at(-1) + reach) };
  return spanning(drawn, edges, length, [axis.patient]);
}

function binName(from, to) {
  if (!from) return to ? `under ${to}` : "any";
  return to ? `${from} to under ${to}` : `${from} or more`;
}
