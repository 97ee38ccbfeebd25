// What to ask before a training starts.

import { get, getAll, modelPath } from "../api.js";
import { h } from "../dom.js";
import { ask } from "../forms.js";
import { list, moment, worded } from "../wording.js";

const STOP = /\.(?: |$)/;

/** A notice may be about several columns, as a leak of a pair is. */
export const columnsOf = ({ feature, parts = [] }) =>
  [...new Set([feature, ...parts.filter(({ kind }) => kind === "column").map(({ name }) => name)])];

/** A notice's first sentence says what was found. Where buttons offer the remedies, the rest would only repeat them. */
export function finding(notice) {
  const last = notice.parts.findIndex(({ kind, text }) => kind === "text" && STOP.test(text));
  if (last < 0) return worded(notice);
  return `${worded({ parts: notice.parts.slice(0, last), message: "" })}${notice.parts[last].text.split(STOP)[0]}.`;
}

/** Resolves to "untick", "known", "follow-up", or null if the user only wants to go back. */
export function askAboutLeaks(leaks, followUp) {
  const columns = [...new Set(leaks.flatMap(columnsOf))];
  const choices = [
    followUp && ["follow-up", `Use ${followUp} as follow-up`],
    ["untick", `Untick ${list(columns)}`],
    [null, columns.length > 1 ? "Decide for each" : "Go back"],
    ["known", `${columns.length > 1 ? "All are" : "It is"} known: train`],
  ].filter(Boolean);
  choices[0].push("primary");
  return ask("Is this known at the time of prediction?", [
    h("ul", leaks.map((leak) => h("li", finding(leak)))),
    h("p", "A value that is recorded later makes a model look excellent here, and fail in use."),
  ], choices);
}

/** Whether the name is free, or the user means to add a version to the model that has it. */
export async function mayUseName({ name, target, positive_label: label, promote }, parent) {
  if (!(await getAll("models")).some((model) => model.name === name)) return true;
  const live = await get(modelPath(name));
  const same = live.target === target && live.positive_label === label;
  if (same && parent?.name === name) return true;
  return ask(`There is already a model called ${name}`, [
    h("p", "It predicts that ", h("strong", `${live.target} is “${live.positive_label}”`), `, and its live version was trained ${moment(live.created_at)}. `,
      !same && h("strong", "This training predicts something else.")),
    h("p", promote
      ? "As its next version, this one would at once answer everyone who uses that model."
      : "As its next version, this one would wait until you promote it."),
  ], [[false, "Choose another name", "primary"], [true, `Add a version to ${name}`]]);
}
