// An axis as a row of cells. Within a cell, values run evenly from `low` to `high`; a band has one value.

import { clip, number } from "../format.js";

const PADDING = 0.05; // of the range, so that no mark sits on the frame
const NEARBY = 0.25; // of the range; an axis stretches this far for an outlier, and beyond is squeezed
const SQUEEZED = 0.1; // of the length
const SCATTER = 0.76; // of a band's width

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
}

/** A patient whose value no past patient could have gets a band of their own. */
export function bandScale(axis, length, nameOf, mostCharacters) {
  const values = [...new Set([...axis.bands, axis.patient])].sort((a, b) => a - b);
  const scale = new Scale(values.map((value) => ({ low: value, high: value, share: 1 })), length, axis.weight);
  scale.ticks = values.map((value) => ({ at: scale.at(value), label: clip(nameOf(value), mostCharacters(values.length)) }));
  scale.bins = axis.bands.map((value) => ({ ...scale.cells[values.indexOf(value)], name: nameOf(value) }));
  return scale;
}

export function evenScale(axis, length, positions) {
  const range = axis.high - axis.low;
  const [least, most] = [Math.min(axis.low, ...positions), Math.max(axis.high, ...positions)];
  const [farBelow, farAbove] = [least < axis.low - NEARBY * range, most > axis.high + NEARBY * range];
  const low = (farBelow ? axis.low : least) - PADDING * range;
  const high = (farAbove ? axis.high : most) + PADDING * range;
  const scale = new Scale([
    farBelow && { low: 2 * least - low, high: low, share: SQUEEZED },
    { low, high, share: 1 },
    farAbove && { low: high, high: 2 * most - high, share: SQUEEZED },
  ].filter(Boolean), length, axis.weight);
  const values = [...(farBelow ? [least] : []), ...roundValues(low, high), ...(farAbove ? [most] : [])];
  const isFar = (value) => value < low || value > high;
  scale.ticks = values.map((value) => ({ at: scale.at(value), label: isFar(value) ? "⋯" : number(value, 10) }));
  scale.lines = scale.ticks.map(({ at }) => at);
  scale.isSqueezed = farBelow || farAbove;
  return scale;
}

/** Bins of one size. The outer ones have no end, so they hold whatever lies beyond. */
export function binScale(axis, length) {
  const { edges, patient } = axis;
  const margin = PADDING * (axis.high - axis.low);
  const ends = [
    Math.min(axis.low, patient - Math.max(margin, 0.2 * (edges[0] - patient))),
    ...edges,
    Math.max(axis.high, patient + Math.max(margin, 0.2 * (patient - edges.at(-1)))),
  ];
  const scale = new Scale(ends.slice(1).map((high, index) => ({ low: ends[index], high, share: 1 })), length, axis.weight);
  const labels = edges.map((edge) => number(edge, 10));
  scale.ticks = scale.lines.map((at, index) => ({ at, label: labels[index] }));
  scale.bins = scale.cells.map((cell, index) => ({ ...cell, name: binName(labels[index - 1], labels[index]) }));
  return scale;
}

function binName(from, to) {
  if (from === undefined) return `under ${to}`;
  return to === undefined ? `${from} or more` : `${from} to under ${to}`;
}

function roundValues(low, high) {
  const wanted = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= wanted);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}
