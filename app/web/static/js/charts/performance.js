// The model card's plots.

import { h, svg } from "../dom.js";
import { fixed, percent } from "../format.js";
import { grid, legend, plot, swatch, through } from "./frame.js";

const SIZE = 230;
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** Both axes run from 0 to `most`. `draw` gets the function that places a point. */
function square({ xTitle, yTitle, description, most = 1 }, draw) {
  const ticks = QUARTERS.map((share) => ({ at: SIZE * share, label: percent(share * most) }));
  const inner = ticks.slice(1, -1).map(({ at }) => at);
  const place = (x, y) => [(SIZE * x) / most, SIZE - (SIZE * y) / most];
  return plot({ width: SIZE, height: SIZE, left: 42, x: { title: xTitle, ticks }, y: { title: yTitle, ticks }, description },
    grid(SIZE, SIZE, inner, inner),
    svg("path.diagonal", { d: through([place(0, 0), place(most, most)]) }),
    draw(place));
}

export function rocChart(rivals) {
  const drawn = rivals.filter(({ performance }) => performance.roc.length);
  const curve = (index, d) => svg(`path.curve.curve-${Math.min(index, 2)}`, { d });
  const { sensitivity, specificity } = rivals[0].performance;
  const areas = drawn.map(({ name, performance }) => `${name} ${fixed(performance.auc.estimate, 2)}`);
  const description = `ROC curves. Areas under them: ${areas.join(", ")}.`;
  const dot = ([cx, cy]) => svg("circle.dot", { cx, cy, r: 4.5 });
  return h("figure",
    h("h3", "ROC curve"),
    square({ xTitle: "False alarms (1 − specificity)", yTitle: "Sensitivity", description }, (place) => [
      drawn.map(({ performance }, index) =>
        curve(index, through(performance.roc.map((point) => place(point.false_positive_rate, point.sensitivity))))).reverse(),
      sensitivity && specificity && dot(place(1 - specificity.estimate, sensitivity.estimate)),
    ]),
    legend([
      ...drawn.map(({ name }, index) => [swatch(curve(index, "M-10 0H10")), name]),
      [swatch(dot([0, 0])), "At its threshold"],
    ]));
}

export function calibrationChart({ bins }) {
  const highest = Math.max(...bins.flatMap((bin) => [bin.mean_risk, bin.observed.high]));
  const most = [0.2, 0.4, 0.6, 0.8].find((end) => highest <= end) ?? 1;
  const pairs = bins.map((bin) => `${percent(bin.mean_risk)} against ${percent(bin.observed.estimate)}`);
  const description = `Calibration. Predicted risk against the share who were cases: ${pairs.join(", ")}.`;
  return h("figure",
    h("h3", "Calibration"),
    square({ xTitle: "Predicted risk", yTitle: "Share who were cases", description, most }, (place) =>
      bins.map(({ mean_risk: risk, observed }) => {
        const [cx, cy] = place(risk, observed.estimate);
        return [
          svg("path.whisker", { d: through([place(risk, observed.low), place(risk, observed.high)]) }),
          svg("circle.dot", { cx, cy, r: 4 }),
        ];
      })),
    h("p.hint", "Each dot is a group of similar risk, with its 95% interval. True risks lie on the diagonal."));
}
