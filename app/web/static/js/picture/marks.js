// The picture's symbols. Each differs from the others in shape and in fill, not only in colour.

import { swatch } from "../charts/frame.js";
import { svg } from "../dom.js";

export const mark = (positive, x, y, size = 4) =>
  positive
    ? svg("path.member.positive", { d: `M${x} ${y - 1.2 * size}l${1.15 * size} ${2 * size}h${-2.3 * size}z` })
    : svg("circle.member.negative", { cx: x, cy: y, r: 0.85 * size });

export const patientMark = (x, y, size = 10) =>
  svg("path.this-patient", { d: `M${x} ${y - size}l${size} ${size}l${-size} ${size}l${-size} ${-size}z` });

export const key = (positive) => swatch(mark(positive, 0, 0.5, 5.5));
