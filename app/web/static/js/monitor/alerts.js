// What has changed, the greatest effect on the risk first.

import { h } from "../dom.js";

const LEAST_ANSWERS = 30; // as in the service's note

const effect = (share) =>
  share < 0.01 ? "It hardly moves the risk." : `It moves a patient’s risk by about ${Math.round(100 * share)} in 100.`;

function withLink(message) {
  const [before, name, after] = message.split(/ with POST \/models\/([\w.-]+)\/revise/);
  return name ? [before, ": ", h("a", { href: `#/revise/${name}` }, "revise the model"), after] : message;
}

export function alerts(found) {
  const notes = found.notes.map((note) => h("p.hint", note));
  if (!found.alerts.length) {
    return h("section.panel",
      h("h2", found.predictions < LEAST_ANSWERS ? "Too few answers to judge" : "No change was found"),
      h("p.prose", "The monitor looks for a shift, another unit, a new level or more blanks in each column, ",
        "and for a change in the alert rate, the calibration or the AUC."),
      notes);
  }
  return h("section.alarm",
    h("h2", "What has changed"),
    h("ul", found.alerts.map((alert) => h("li", withLink(alert.message), alert.effect !== null && h("span.hint", effect(alert.effect))))),
    notes);
}
