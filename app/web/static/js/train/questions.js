// What to ask before a training starts.

import { call, get, getAll, modelPath } from "../api.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { list, moment } from "../format.js";
import { event } from "../wording.js";

export const isLeak = (notice) => notice.code === "outcome_leak";

/** Resolves to the columns to untick, none if the user only wants to go back, or null to go on. */
export async function askAboutLeaks(datasetId, table, isCurrent) {
  const { warnings } = await call("POST", `datasets/${datasetId}/check`, table);
  const leaks = warnings.filter(isLeak);
  if (!leaks.length || !isCurrent()) return null;
  const columns = [...new Set(leaks.map(({ feature }) => feature))];
  const choice = await ask("Is this known at the time of prediction?", [
    h("ul", leaks.map(({ message }) => h("li", message.replace(/(?<=the outcome away\.) .*/, "")))),
    h("p", "A model that learns from something recorded afterwards looks excellent here, and fails on the ward."),
  ], [["untick", `Untick ${list(columns)}`, "primary"], ["back", "Go back"], ["train", "It is known: train anyway"]]);
  return choice === "train" ? null : choice === "untick" ? columns : [];
}

/** Whether the name is free, or the user means to add a version to the model that has it. */
export async function mayUseName({ name, target, positive_label: label, promote }, parent) {
  if (!(await getAll("models")).some((model) => model.name === name)) return true;
  const live = await get(modelPath(name));
  const same = live.target === target && live.positive_label === label;
  if (same && parent?.name === name) return true;
  return ask(`There is already a model called ${name}`, [
    h("p", "It predicts that ", h("strong", event(live)), `, and its live version was trained ${moment(live.created_at)}. `,
      !same && h("strong", "This training predicts something else.")),
    h("p", promote
      ? "As its next version, this one would at once answer everyone who uses that model."
      : "As its next version, this one would wait until you promote it."),
  ], [[false, "Choose another name", "primary"], [true, `Add a version to ${name}`]]);
}
