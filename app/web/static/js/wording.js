// Figures, columns and the service's messages, in the page's words. Figures have a decimal point, as the service's do.

const minus = (text) => text.replace(/^-/, "−");

export const count = (n) => n.toLocaleString("en");

export const plural = (n, word) => `${count(n)} ${word}${n === 1 ? "" : "s"}`;

const rounded = (value, digits) => Number(value.toPrecision(digits));

export const asPercentage = (share) => rounded(100 * share, 12);

export const asShare = (percentage) => rounded(percentage / 100, 12);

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

export const percent = (share) => `${Math.round(100 * share)}%`;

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

const spaced = (name) => name.replaceAll("_", " ").trim() || name;

export const title = (column) => column.label || spaced(column.name);

export const titleWithUnit = (column) => title(column) +
  (column.unit && !title(column).endsWith(`(${column.unit})`) ? ` (${column.unit})` : "");

export const withUnit = (figure, column) => (column.unit ? `${figure}${column.unit === "%" ? "" : " "}${column.unit}` : figure);

export const KINDS = { personalized: "Personalized", robust: "Robust" };

// The service's messages name the API's fields. Here they get the names of the page's controls.
export const { OPTIONS, SHARES } = JSON.parse(document.body.dataset.names); // the page takes shares as percentages
const UNLABELLED = { exclude: "its tick box", features: "the tick boxes", columns: "that column’s fields" };
const SCREENS = {
  "GET /models": "Models",
  "GET /jobs": "Scores and jobs",
  "GET /datasets": "Train",
  "POST /train": "Train",
  "POST /models/{name}/revise": "Revise",
  "PUT /models/{name}/ledger": "Monitor",
  "PUT /models/{name}/hook": "Record systems",
};

/** A warning or a refusal, with the page's names for the options and routes among its parts. */
export const worded = ({ parts, message }) => (parts?.length ? parts.map(word).join("") : message);

function word({ kind, text, name, value }) {
  if (kind === "route" && SCREENS[name]) return `“${SCREENS[name]}”`;
  if (kind === "value") return inItsUnit(name, value);
  if (kind === "option" && UNLABELLED[name]) return UNLABELLED[name];
  if (kind !== "option" || !OPTIONS[name]) return text;
  return `“${OPTIONS[name]}”${value === null ? "" : ` set to ${inItsUnit(name, value)}`}`;
}

const inItsUnit = (name, value) => (SHARES.includes(name) ? `${asPercentage(value)}%` : value);
