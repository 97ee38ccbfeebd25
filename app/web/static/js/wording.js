// What a model's columns and kinds are called on the page.

import { range } from "./format.js";

const spaced = (name) => name.replaceAll("_", " ").trim() || name;

export const title = (column) => column.label || spaced(column.name);

export const titleWithUnit = (column) => title(column) +
  (column.unit && !title(column).endsWith(`(${column.unit})`) ? ` (${column.unit})` : "");

export const withUnit = (figure, column) => (column.unit ? `${figure}${column.unit === "%" ? "" : " "}${column.unit}` : figure);

export const trainingRange = (column) => (column.low === null ? "" : range(column.low, column.high));

export const KINDS = { personalized: "Personalized", robust: "Robust" };
