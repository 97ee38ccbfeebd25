// The decision curve, and what each threshold would mean on a ward.

import { grid, legend, plot, roundValues, swatch, through } from "../charts/frame.js";
import { button, facts, fill, h, svg } from "../dom.js";
import { count, fixed, number, threshold } from "../format.js";
import { field } from "../forms.js";

const PATIENTS = 1000;
const [WIDTH, HEIGHT] = [460, 230];
const BELOW_ZERO = 0.2; // of the highest net benefit; the plot goes at least this far down

const perThousand = (share) => fixed(PATIENTS * share, Math.abs(PATIENTS * share) < 10 && share ? 1 : 0);

/** The thresholds worth a look end soon after the last one at which anyone is alerted. */
function shownPart(curve, own) {
  const last = curve.findLast((point) => point.true_positives + point.false_positives > 0)?.threshold ?? 0;
  const end = [0.05, 0.1, 0.2, 0.4, 0.6, 0.8].find((round) => round >= Math.max(last, own)) ?? 1;
  return { end, points: curve.filter((point) => point.threshold <= end) };
}

/** Returns the figure, and the function that moves its marker to a point. */
function chart(rivals, points, end) {
  const { rows, positives } = rivals[0].performance;
  const top = (1.05 * Math.max(positives, 1)) / rows;
  const bottom = Math.max(-top, Math.min(-BELOW_ZERO * top, ...points.map((point) => 1.05 * point.net_benefit)));
  const across = (value) => (WIDTH * value) / end;
  const up = (benefit) => (HEIGHT * (benefit - bottom)) / (top - bottom);
  const line = (selector, some, name) =>
    svg(selector, { d: through(some.map((point) => [across(point.threshold), HEIGHT - up(point[name])])) });
  const style = (index) => `path.curve.curve-${Math.min(index, 2)}`;
  const x = { title: "Alert threshold", ticks: roundValues(0, end, 6).map((at) => ({ at: across(at), label: threshold(at) })) };
  const y = {
    title: `Net benefit per ${count(PATIENTS)} patients`,
    ticks: roundValues(bottom, top, 6).map((at) => ({ at: up(at), label: number(PATIENTS * at) })),
  };
  const marker = svg("g", svg("path.ideal", { d: `M0 0V${HEIGHT}` }), svg("circle.dot", { r: 5 }));
  const description = "Decision curve: net benefit by threshold. The slider gives its figures.";
  const key = (selector, name) => [swatch(svg(selector, { d: "M-10 0H10" })), name];
  const figure = h("figure",
    plot({ width: WIDTH, height: HEIGHT, x, y, description },
      grid(WIDTH, HEIGHT, x.ticks.map(({ at }) => at), y.ticks.map(({ at }) => at)),
      svg("svg.clipped", { width: WIDTH, height: HEIGHT },
        svg("path.nobody", { d: `M0 ${HEIGHT - up(0)}H${WIDTH}` }),
        line("path.everyone", points, "treat_all"),
        rivals.map(({ performance }, index) => line(style(index), performance.decision_curve, "net_benefit")).reverse()),
      marker),
    legend([...rivals.map(({ name }, index) => key(style(index), name)), key("path.everyone", "Alert everyone"), key("path.nobody", "Alert nobody")]));
  return [figure, (point) => {
    marker.setAttribute("transform", `translate(${across(point.threshold)})`);
    marker.lastChild.setAttribute("cy", HEIGHT - Math.max(0, up(point.net_benefit)));
  }];
}

function verdict({ net_benefit: benefit, treat_all: everyone }) {
  if (benefit > Math.max(everyone, 0)) return "Here the model does better than alerting everyone, or nobody.";
  return `Here the model does no better than alerting ${everyone > 0 ? "everyone" : "nobody"}.`;
}

/** rivals: [{name, performance}], the model first. own: its decision threshold. */
export function decisions(rivals, own) {
  const { decision_curve: curve, rows, positives } = rivals[0].performance;
  if (!curve.length) return null;
  const { end, points } = shownPart(curve, own);
  const [figure, mark] = chart(rivals, points, end);
  const start = Math.max(0, points.findIndex((point) => point.threshold === own));
  const slider = h("input", { type: "range", min: 0, max: points.length - 1, value: start, oninput: show });
  const readout = h("div.readout");
  const back = button(`Back to its own ${threshold(own)}`, () => {
    slider.value = start;
    slider.focus();
    show();
  }, "button.link");

  function show() {
    const point = points[slider.value];
    const { true_positives: caught, false_positives: wrong, threshold: at } = point;
    const figures = [
      ["Alerts", perThousand((caught + wrong) / rows)],
      ["Cases caught", perThousand(caught / rows)],
      ["Cases missed", perThousand((positives - caught) / rows)],
      ["Net benefit", perThousand(point.net_benefit)],
    ];
    const worth = at <= 0.5
      ? `catching one case is worth ${number((1 - at) / at, 2)} false alert${at === 0.5 ? "" : "s"}`
      : `one false alert is as bad as ${number(at / (1 - at), 2)} missed cases`;
    slider.setAttribute("aria-valuetext", `${threshold(at)}. ${figures.map((pair) => pair.join(" ")).join(", ")}`);
    fill(readout,
      h("h3", `At ${threshold(at)}, per ${count(PATIENTS)} patients`),
      facts(figures),
      h("p", `This threshold says that ${worth}. `, verdict(point)));
    back.hidden = Number(slider.value) === start;
    mark(point);
  }

  show();
  return h("section.panel",
    h("h2", "Which threshold to use"),
    h("div.decisions",
      figure,
      h("div",
        field("tried-threshold", "Try a threshold", slider, "The model does not change. Net benefit is the cases caught, less the false alerts at their worth."),
        readout,
        back)));
}
