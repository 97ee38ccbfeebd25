// The training form's part for a time to an event: what to offer, and what each status means.

import { button, fill, h } from "../dom.js";
import { choice } from "../forms.js";
import { list } from "../wording.js";

const FOLLOW_UP = /follow ?up|surviv|\btime to\b|\b(fu|os|pfs|dfs|rfs|efs|tte)\b|^([dr]|fu|obs|surv)? ?time$|^(days|months|years)$/;
const END = /follow ?up|\b(last|end|exit|censor\w*)\b/;
const START = /\b(start|entry|entered|enrol\w*|randomi\w*|baseline|index|diagnos\w*)\b/;
const CENSORED = /censor|alive|event.free|^(0|no|none)$/i;
const UNITS = { days: /\bdays?\b/, months: /\bmo(nth)?s?\b/, years: /\by(ea)?rs?\b/ };

const words = (text) => text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().replace(/[^a-z]+/g, " ").trim();
const ticks = (form) => [...form.querySelectorAll("[name=competing_labels]")];

export const looksLikeFollowUp = ({ name, type, low, distinct }) =>
  type === "date" ? END.test(words(name)) : type === "number" && low >= 0 && distinct > 2 && FOLLOW_UP.test(words(name));

/** Take the unit from the column, if it has one or its name ends in one. An end date needs a start. */
export function chooseFollowUp(form, column, columns) {
  const starts = columns.filter(({ name, type }) => type === "date" && name !== column?.name && START.test(words(name)));
  form.elements.start_column.value = column?.type === "date" && starts.length === 1 ? starts[0].name : "";
  const said = words(`${column?.name ?? ""} ${column?.unit ?? ""}`);
  form.elements.time_column.value = column?.name ?? "";
  form.elements.time_unit.value = Object.keys(UNITS).find((unit) => UNITS[unit].test(said)) ?? (column?.type === "date" ? "years" : "");
}

export const followUpOffer = (column, accept) =>
  h("p.notice", `“${column.name}” looks like follow-up. With it, patients who left early still count, and the risk is given by a set time. `,
    button(`Use ${column.name} as follow-up`, accept));

/** A tick for each status but the event. If one plainly means censored, the others are ticked. */
export function offerCompeting(form, levels, chosen) {
  const others = levels.map(({ name }) => name).filter((name) => name !== form.elements.positive_label.value);
  const censored = others.filter((name) => CENSORED.test(name));
  chosen ??= censored.length === 1 ? others.filter((name) => name !== censored[0]) : [];
  fill(form.querySelector("[data-slot=competing]"), others.length > 1 && form.elements.positive_label.value && h("fieldset",
    h("legend", "Competing events"),
    h("p.hint", "Tick each status after which the event cannot happen, such as death from another cause."),
    others.map((name) => choice("checkbox", "competing_labels", name, chosen.includes(name), name))));
}

export function describeCensoring(form, levels) {
  const taken = [form.elements.positive_label.value, ...ticks(form).filter((tick) => tick.checked).map((tick) => tick.value)];
  const left = levels.map(({ name }) => name).filter((name) => !taken.includes(name)).map((name) => `“${name}”`);
  if (!taken[0]) return "";
  if (left.length === 1) return `${left[0]} means censored: follow-up ended with no event.`;
  return `Exactly one status must be left to mean censored${left.length ? `, but ${list(left)} are` : ""}.`;
}
