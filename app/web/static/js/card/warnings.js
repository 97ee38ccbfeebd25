import { h, warning } from "../dom.js";
import { plain } from "../plain.js";
import { isLeak } from "../train/questions.js";

export const leaksOf = (model) => model.card.warnings.filter(isLeak);

export function leakAlarm(model) {
  const leaks = leaksOf(model);
  return leaks.length > 0 && h("section.alarm",
    h("h2", "This model may have been told the answer"),
    h("ul", leaks.map(({ message }) => h("li", plain(message)))),
    h("p", "If so, the figures below are far better than the model will do on a new patient."));
}

/** Those that neither the alarm nor the audit shows. */
export function otherWarnings(model, audit) {
  const isFound = ({ code, feature, message }) =>
    audit?.items.some((found) => found.message === message || (code === "maybe_missing_code" && found.column === feature && found.code === "missing_code"));
  return model.card.warnings.filter((notice) => !isLeak(notice) && !isFound(notice)).map(({ message }) => warning(plain(message)));
}
