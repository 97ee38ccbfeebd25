import { h } from "../dom.js";

export const leaksOf = (model) => model.card.warnings.filter(({ code }) => code === "outcome_leak");

export function leakAlarm(model) {
  const leaks = leaksOf(model);
  return leaks.length > 0 && h("section.alarm",
    h("h2", "This model may have been told the answer"),
    h("ul", leaks.map(({ message }) => h("li", message))),
    h("p", "If so, the figures below are far better than the model will do on a new patient."));
}
