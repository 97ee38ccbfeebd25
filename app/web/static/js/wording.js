// What a model's columns, terms and outcomes are called on the page.

import { exact } from "./format.js";

const spaced = (name) => name.replaceAll("_", " ").trim() || name;

export const title = (column) => column.label || spaced(column.name);

export const titleWithUnit = (column) => title(column) + (column.unit ? ` (${column.unit})` : "");

export const withUnit = (figure, column) => (column.unit ? `${figure} ${column.unit}` : figure);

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

export function termTitle(model, term) {
  const column = columnOf(model, term.feature);
  if (term.kind === "number") return titleWithUnit(column);
  return `${title(column)} is ${term.level ?? "missing"}`;
}

export const trainingRange = (column) =>
  column.low === null ? "" : `${exact(column.low)} to ${exact(column.high)}`;

/** A warning about a patient starts with the column's raw name. Give it the one on the form. */
export function reworded(model, { feature, message }) {
  const column = columnOf(model, feature);
  const raw = column && !column.label && message.startsWith(`${feature} `);
  return raw ? title(column) + message.slice(feature.length) : message;
}

export const KINDS = { personalized: "Personalized", robust: "Robust" };
