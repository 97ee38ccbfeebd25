// The monitor's figures over time, with what the card leads one to expect as a band.

import { estimate } from "../card/performance.js";
import { grid, legend, plot, roundValues, swatch, through } from "../charts/frame.js";
import { h, svg, table } from "../dom.js";
import { count, fixed, list, percent } from "../format.js";
import { field, options } from "../forms.js";

const [WIDTH, HEIGHT] = [380, 150];
const LENGTHS = [["day", "Day"], ["week", "Week"], ["month", "Month"]];
const TITLES = { positive_share: "alert rate", auc: "AUC" };
const HEADROOM = 1.08;

const score = (auc) => fixed(auc, 2);
const share = (value) => percent(value, 1);
const aucOf = (period) => period.performance?.auc;
const date = (start, parts) => new Date(start).toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });

export function trends(found, showBy) {
  const { periods, period: length, card } = found;
  const label = ({ start }) => date(start, length === "month" ? { month: "short", year: "numeric" } : { day: "numeric", month: "short" });
  const over = (title, more, draw) => chart(periods, label, `${title} by ${length}`, more, draw);
  const choice = h("select", { onchange: ({ target }) => showBy(target.value) }, options(LENGTHS));
  choice.value = length;

  // The band is the card's interval for observed less expected, laid about each period's mean risk.
  const { low, high } = card.observed_less_expected;
  const expected = (period) => period.observed && { low: Math.max(0, period.expected + low), high: Math.min(1, period.expected + high) };
  const highest = (...picks) =>
    Math.min(1, HEADROOM * Math.max(0.05, ...periods.flatMap((period) => picks.map((pick) => pick(period)?.high ?? 0))));
  const leastAuc = Math.min(0.45, card.auc?.low ?? 1, ...periods.map((period) => aucOf(period)?.low ?? 1));
  const hasOutcomes = found.with_outcome > 0;

  return h("section.panel",
    h("div.heading", h("h2", "Over time"), field("period", "Show by", choice)),
    h("div.halves",
      over("Answers", { most: HEADROOM * Math.max(5, ...periods.map((period) => period.predictions)), show: count }, (x, y, width) =>
        periods.map(({ predictions }, at) =>
          svg("rect.volume", { x: x(at) - 0.4 * width, width: 0.8 * width, y: y(predictions), height: y(0) - y(predictions) }))),
      over("Alert rate",
        { most: highest((period) => period.positive_share, () => card.positive_share), show: percent, band: "On the card" },
        series(periods, (period) => period.positive_share, () => card.positive_share)),
      hasOutcomes && over("Observed against expected",
        { most: highest((period) => period.observed, expected), show: percent, band: "Expected, within the card’s error", dot: "Observed" },
        series(periods, (period) => period.observed, expected)),
      hasOutcomes && over("AUC", { least: leastAuc, most: 1, show: (auc) => fixed(auc, 1), band: "On the card" }, series(periods, aucOf, () => card.auc))),
    !hasOutcomes && h("p.hint", "Observed against expected, and the AUC, appear here once outcomes are linked."),
    h("details", h("summary", "The same as a table"),
      table(`Figures by ${length}`, ["From (UTC)", "Answers", "Alert rate", "Outcomes", "Observed", "Expected", "AUC", "Changes"],
        [...periods].reverse().map((period) => [
          date(period.start, { dateStyle: "medium" }),
          count(period.predictions),
          period.positive_share && share(period.positive_share.estimate),
          count(period.with_outcome),
          period.observed && estimate(period.observed, share),
          period.observed && share(period.expected),
          aucOf(period) && estimate(aucOf(period), score),
          list([...new Set(period.alerts.map(({ code, feature }) => feature ?? TITLES[code] ?? code))]),
        ]), [1, 2, 3, 4, 5, 6])));
}

/** `draw` gets the functions that place a period and a value, and a period's width. */
function chart(periods, label, title, { least = 0, most, show, band, dot = "In use" }, draw) {
  const width = WIDTH / periods.length;
  const x = (at) => (at + 0.5) * width;
  const up = (value) => (HEIGHT * (value - least)) / (most - least);
  const ticks = roundValues(least, most, 5).map((value) => ({ at: up(value), label: show(value) }));
  const step = Math.ceil(periods.length / 4);
  const dates = periods.flatMap((period, at) => (at % step === Math.floor(step / 2) ? [{ at: x(at), label: label(period) }] : []));
  return h("figure",
    h("h3", title),
    plot({ width: WIDTH, height: HEIGHT, left: 62, x: { ticks: dates }, y: { ticks }, description: `${title}. The table below has the figures.` },
      grid(WIDTH, HEIGHT, [], ticks.map(({ at }) => at)),
      draw(x, (value) => HEIGHT - up(value), width)),
    band && legend([
      [swatch(svg("circle.dot", { r: 4.5 })), dot],
      [swatch(svg("rect.band", { x: -10, y: -8, width: 20, height: 16 })), band],
    ]));
}

const series = (periods, figureOf, bandOf) => (x, y, width) =>
  periods.map((period, at) => {
    const [figure, band] = [figureOf(period), bandOf(period)];
    return [
      band && svg("rect.band", { x: x(at) - width / 2, width, y: y(band.high), height: Math.max(1, y(band.low) - y(band.high)) }),
      figure && svg("path.whisker", { d: through([[x(at), y(figure.low)], [x(at), y(figure.high)]]) }),
      figure && svg("circle.dot", { cx: x(at), cy: y(figure.estimate), r: Math.min(4.5, 0.5 * width) }),
    ];
  });
