// A forest plot, as a table: each group's AUC and calibration, against those of all rows.

import { estimate } from "../card/performance.js";
import { h, svg, table } from "../dom.js";
import { count, fixed, percent } from "../format.js";

const STEP = 0.05; // an axis ends at a multiple of this

function measures(all) {
  const aucs = all.flatMap(({ auc }) => auc ?? []);
  const bias = (figures) => figures.calibration.observed_less_expected;
  const widest = Math.max(...all.map(bias).flatMap(({ low, high }) => [-low, high]));
  const reach = STEP * Math.ceil(widest / STEP);
  const lowest = Math.min(0.5, STEP * Math.floor(Math.min(...aucs.map(({ low }) => low)) / STEP));
  const slope = ({ calibration }) => calibration.slope;
  return [
    { name: "AUC", pick: ({ auc }) => auc, from: lowest, to: 1, line: all.at(-1).auc?.estimate, show: (v) => fixed(v, 2) },
    { name: "Observed less expected", pick: bias, from: -reach, to: reach, line: 0, show: (v) => percent(v, 1) },
    { name: "Calibration slope", pick: slope, from: 0, to: 2, line: 1, show: (v) => fixed(v, 2) },
  ];
}

/** An interval that passes the axis ends there, with an open end. */
function whisker(figure, { from, to, line }) {
  const x = (value) => `${100 * Math.min(1, Math.max(0, (value - from) / (to - from)))}%`;
  const within = (value) => from <= value && value <= to;
  const upright = (selector, value, y1, y2) => svg(selector, { x1: x(value), x2: x(value), y1, y2 });
  return svg("svg.tree", { "aria-hidden": "true" },
    svg("line.rules", { x1: 0, x2: "100%", y1: "50%", y2: "50%" }),
    line !== undefined && upright("line.ideal", line, 0, "100%"),
    figure && [
      svg("line.whisker", { x1: x(figure.low), x2: x(figure.high), y1: "50%", y2: "50%" }),
      [figure.low, figure.high].filter(within).map((end) => upright("line.whisker", end, "30%", "70%")),
      svg(within(figure.estimate) ? "circle.dot" : "circle.beyond", { cx: x(figure.estimate), cy: "50%", r: 5 }),
    ]);
}

/** `whole` is {level, performance} too, and comes last. */
export function forest(by, groups, whole) {
  const all = [...groups, whole];
  const columns = measures(all.map(({ performance }) => performance));
  const headings = columns.map(({ name, from, to, show }) => [name, h("span.axis", { "aria-hidden": "true" }, h("span", show(from)), h("span", show(to)))]);
  const rows = all.map(({ level, performance }) => [
    level,
    count(performance.rows),
    count(performance.positives),
    ...columns.map((column) => [whisker(column.pick(performance), column), estimate(column.pick(performance), column.show)]),
  ]);
  return [
    h("div.forest.summed", table(`Figures by ${by}`, [by, "Rows", "Cases", ...headings], rows, [1, 2])),
    h("p.hint", "Bars are 95% intervals. The dashed lines are the last row’s AUC, and perfect calibration. ",
      "Where observed less expected is over 0, the risks are too low; where the slope is under 1, they are too extreme."),
  ];
}
