// What all plots share: the frame, its ticks and its titles.

import { h, svg } from "../dom.js";

const TOP = 8;
const RIGHT = 14;
const BOTTOM = 24;

/**
 * A plot of `width` by `height` units, with y upwards in the ticks and downwards in `layers`.
 * A tick is {at, label}. The titles are HTML, so that long ones wrap.
 */
export function plot({ width, height, left = 40, x, y, description }, ...layers) {
  const box = `${-left} ${-TOP} ${left + width + RIGHT} ${TOP + height + BOTTOM}`;
  return [
    y.title && h("p.y-title", `↑ ${y.title}`),
    svg("svg.plot", { viewBox: box, role: "img", "aria-label": description },
      layers,
      svg("rect.frame", { width, height }),
      x.ticks.map(({ at, label }) => svg("text.tick", { x: at, y: height + 17, "text-anchor": "middle" }, label)),
      y.ticks.map(({ at, label }) => svg("text.tick", { x: -6, y: height - at + 4, "text-anchor": "end" }, label))),
    x.title && h("p.x-title", `${x.title} →`),
  ];
}

export const grid = (width, height, xs, ys) =>
  svg("path.rules", { d: [...xs.map((x) => `M${x} 0V${height}`), ...ys.map((y) => `M0 ${height - y}H${width}`)].join("") });

/** At most about `most` round values from `low` to `high`, for ticks. */
export function roundValues(low, high, most) {
  const wanted = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= wanted) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

export const through = (points) => `M${points.map((point) => point.map((n) => n.toFixed(2)).join(" ")).join("L")}`;

export const swatch = (...shapes) => svg("svg.swatch", { viewBox: "-10 -8 20 16", "aria-hidden": "true" }, shapes);

export const legend = (entries) => h("ul.legend", entries.filter(Boolean).map((entry) => h("li", entry)));
