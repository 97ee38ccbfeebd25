// Figures as they are shown. Always with a decimal point, as in the service's own texts.

const minus = (text) => text.replace(/^-/, "−");

export const count = (n) => n.toLocaleString("en");

export const plural = (n, word) => `${count(n)} ${word}${n === 1 ? "" : "s"}`;

export const rounded = (value, digits) => Number(value.toPrecision(digits));

/** To so many significant digits, but never rounding away the units of an everyday number. */
export function number(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e12) return minus(rounded(value, digits).toExponential());
  return minus(String(size >= 10 ** digits ? Math.round(value) : rounded(value, digits)));
}

/** A value that someone entered, without the noise of floating point. */
export const exact = (value) => number(value, 12);

/** Without the digits that are too fine to matter beside its width. */
export function range(low, high) {
  const digits = (end) => Math.min(12, 4 + Math.max(0, Math.floor(Math.log10(Math.abs(end) / (high - low || 1)))));
  return [low, high].map((end) => number(end, digits(end))).join(" to ");
}

export const fixed = (value, places) => minus(value.toFixed(places).replace(/^-(?=[0.]*$)/, ""));

export const percent = (share, places = 0) => `${fixed(100 * share, places)}%`;

export const threshold = (share) => `${number(100 * share)}%`;

/** An estimated chance is never shown as certain. */
export function chance(share) {
  if (share < 0.01) return "<1%";
  return share > 0.99 ? ">99%" : percent(share);
}

export const moment = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const list = (items) => new Intl.ListFormat("en-GB").format(items);

/** The first few, and how many more there are. */
export const some = (items, most) =>
  list(items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} more`] : items);
