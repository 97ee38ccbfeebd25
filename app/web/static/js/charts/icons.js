// An icon array: one figure for each patient, filled for those who had the outcome.

import { svg } from "../dom.js";
import { swatch } from "./frame.js";

export const MOST_ICONS = 200;
const [WIDTH, HEIGHT] = [14, 19];
const PERSON = "m0 -7a3 3 0 1 0 0.01 0zm-5 14v-3a4 4 0 0 1 4 -4h2a4 4 0 0 1 4 4v3z";

const person = (filled, x, y) => svg(`path.person.${filled ? "positive" : "negative"}`, { d: `M${x} ${y}${PERSON}` });

export const personKey = (filled) => swatch(person(filled, 0, 0));

export function iconArray(size, positives, description) {
  const icons = Math.min(size, MOST_ICONS);
  // Some is never drawn as none, nor most as all.
  const filled = Math.min(Math.max(Math.round((icons * positives) / size), Number(positives > 0)), icons - Number(positives < size));
  const across = icons > 100 ? 25 : 20;
  const viewBox = `0 0 ${across * WIDTH} ${Math.ceil(icons / across) * HEIGHT}`;
  return svg("svg.icons", { viewBox, role: "img", "aria-label": description },
    Array.from({ length: icons }, (_, index) =>
      person(index < filled, WIDTH * ((index % across) + 0.5), HEIGHT * (Math.floor(index / across) + 0.5))));
}
