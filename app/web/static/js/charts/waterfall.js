// A sum as a table of steps, each bar starting where the last one ended.

import { h, table } from "../dom.js";
import { fixed, signed } from "../format.js";

const LEAST_WIDTH = 2; // in points, so that small effects do not look large
const PADDING = 0.06;

/**
 * start, cut and each step: {name, points}; a step may be `marked`. total: the last row's name.
 * riskOf: gives the risk at a running sum, for a column of its own.
 */
export function waterfall({ start, steps, total, cut, riskOf }) {
  const sums = [start.points];
  for (const { points } of steps) sums.push(sums.at(-1) + points);
  const [least, most] = [Math.min(cut.points, ...sums), Math.max(cut.points, ...sums)];
  const width = Math.max(most - least, LEAST_WIDTH) * (1 + 2 * PADDING);
  const at = (points) => `${(50 + (100 * (points - least / 2 - most / 2)) / width).toFixed(2)}%`;
  const lane = (...parts) => h("div.lane", { "--cut": at(cut.points) }, parts);
  const stop = (points) => lane(h("span.stop", { "--at": at(points) }));
  const bar = (from, to) =>
    lane(h(to > from ? "span.step.raises" : "span.step", { "--from": at(Math.min(from, to)), "--to": at(Math.max(from, to)) }));
  const risk = (index, isTotal) => (riskOf ? [riskOf(sums[index], isTotal)] : []);
  const rows = [
    [start.name, fixed(start.points, 2), stop(start.points), ...risk(0)],
    ...steps.map(({ name, points, marked }, index) =>
      [marked ? h("strong", name) : name, signed(points), bar(sums[index], sums[index + 1]), ...risk(index + 1, index === steps.length - 1)]),
    [total, fixed(sums.at(-1), 2), stop(sums.at(-1)), ...risk(steps.length, true)],
  ];
  const headings = ["Term", "Points", h("div.cut", { "--cut": at(cut.points) }, h("span", cut.name)), ...(riskOf ? ["Risk"] : [])];
  return h("div.waterfall.summed", table("The points, step by step", headings, rows, [1, 3]));
}
