// One column's points by its value, with the 95% band.

import { h, svg } from "../dom.js";
import { fixed, number, signed } from "../format.js";
import { grid, plot, roundValues, through } from "./frame.js";

const WIDTH = 240;
const HEIGHT = 130;
const FLAT = 0.04; // of the width, at each end: the curve goes on beyond its outer knots

/** range: [least, most] points, shared by all curves so that their heights compare. */
export function numberCurve({ points, flat_beyond: isFlat }, name, [least, most]) {
  const [first, last] = [points[0], points.at(-1)];
  const width = last.value - first.value || 1;
  const margin = isFlat ? FLAT * width : 0;
  const [low, high] = [first.value - margin, first.value + width + margin];
  const drawn = isFlat ? [{ ...first, value: low }, ...points, { ...last, value: high }] : points;
  const across = (value) => (WIDTH * (value - low)) / (high - low);
  const up = (earned) => (HEIGHT * (earned - least)) / (most - least);
  const line = (part) => drawn.map((knot) => [across(knot.value), HEIGHT - up(knot[part])]);
  const ticks = (values, at) => values.map((value) => ({ at: at(value), label: number(value, 10) }));
  const [x, y] = [ticks(roundValues(low, high, 4), across), ticks(roundValues(least, most, 5), up)];
  const quoted = [...new Set([first, points[points.length >> 1], last])];
  const description = `Points for ${name}: ${quoted.map((knot) => `${signed(knot.points)} at ${number(knot.value)}`).join(", ")}.`;
  return plot({ width: WIDTH, height: HEIGHT, left: 34, x: { ticks: x }, y: { ticks: y }, description },
    grid(WIDTH, HEIGHT, x.map(({ at }) => at), y.map(({ at }) => at)),
    svg("path.band", { d: `${through([...line("low"), ...line("high").reverse()])}z` }),
    svg("path.diagonal", { d: `M0 ${HEIGHT - up(0)}H${WIDTH}` }),
    svg("path.curve.curve-0", { d: through(line("points")) }));
}

export function levelCurve({ points }, [least, most]) {
  const place = (earned) => `${(100 * (earned - least)) / (most - least)}%`;
  return h("dl.levels", points.toSorted((a, b) => b.points - a.points).map(({ value, points: earned, low, high }) => [
    h("dt", String(value)),
    h("dd.track", { "--zero": place(0), "--at": place(earned), "--low": place(low), "--high": place(high) },
      h("span.unseen", `From ${fixed(low, 2)} to ${fixed(high, 2)}`)),
    h("dd.figure", signed(earned)),
  ]));
}
