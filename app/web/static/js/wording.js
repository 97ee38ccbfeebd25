// What a model's columns, terms and outcomes are called on the page.

import { exact, range, threshold } from "./format.js";

export const READABLE_TERMS = 5; // a longer sum tells a reader nothing
const LONG_TEXT = 60; // in characters; only a sub-population's definition runs longer

const spaced = (name) => name.replaceAll("_", " ").trim() || name;

export const title = (column) => column.label || spaced(column.name);

export const titleWithUnit = (column) => title(column) +
  (column.unit && !title(column).endsWith(`(${column.unit})`) ? ` (${column.unit})` : "");

export const withUnit = (figure, column) => (column.unit ? `${figure}${column.unit === "%" ? "" : " "}${column.unit}` : figure);

export const columnOf = (model, name) => model.columns.find((column) => column.name === name);

export const outcomeTitle = (model) => model.options.columns[model.target]?.label || spaced(model.target);

export const event = (model) => `${outcomeTitle(model)} is “${model.positive_label}”`;

/** A label such as `1` or `yes` says nothing without its column's name. */
function outcome(model, positive) {
  const label = positive ? model.positive_label : model.negative_label;
  const bare = /^([-+\d.,]+|.|yes|no|true|false)$/i.test(label);
  return bare ? `${outcomeTitle(model)} = ${label}` : label;
}

export const quoted = (model, positive) => `“${outcome(model, positive)}”`;

/** At any other threshold, the predicted label need not be the likelier outcome, so it is called an alert. */
export const namesOutcome = (model) => model.decision_threshold === 0.5;

export const alertLevel = (model) => `the ${threshold(model.decision_threshold)} alert threshold`;

/** What a rule says where it holds, or where it does not. */
export const says = (model, holds) => (namesOutcome(model) ? quoted(model, holds) : holds ? "alert" : "no alert");

export function termTitle(model, term) {
  const column = columnOf(model, term.feature);
  if (term.kind === "number") return titleWithUnit(column);
  return `${title(column)} is ${term.level ?? "missing"}`;
}

export const trainingRange = (column) => (column.low === null ? "" : range(column.low, column.high));

/** A text about a patient starts with the column's raw name. Give it the one on the form. */
export function retitled(model, feature, text) {
  const column = columnOf(model, feature);
  const raw = column && !column.label && text.startsWith(`${feature} `);
  return raw ? title(column) + text.slice(feature.length) : text;
}

/** A term of the risk. A colon keeps a name such as "lab 2" apart from its value. */
export function riskTerm(model, { feature, value, text }) {
  if (feature === null) return text.length > LONG_TEXT ? "a sub-population" : text;
  const column = columnOf(model, feature);
  return typeof value === "number" ? `${title(column)}: ${withUnit(exact(value), column)}` : retitled(model, feature, text);
}

/** A rule's or a class's text, with the form's names for its columns. */
export const readable = (model, { text, terms }) =>
  terms.map(({ feature }) => columnOf(model, feature)).filter((column) => !column.label)
    .toSorted((a, b) => b.name.length - a.name.length)
    .reduce((result, column) => result.replaceAll(column.name, () => title(column)), text);

/** Format 1 gives a class as a bare inequality, where later formats give a phrase. */
export const membership = (model, group) =>
  `${/^[-\d]/.test(group.text) ? "Patients for whom " : ""}${readable(model, group)}.`;

export const KINDS = { personalized: "Personalized", robust: "Robust" };
