// This patient's risk, how sure it is, and what the blanks leave open.

import { button, h } from "../dom.js";
import { percent, risk, span } from "../format.js";
import { alertLevel, columnOf, event, namesOutcome, quoted, title } from "../wording.js";

export const isPositive = (answer) => answer.prediction === answer.positive_label;

export const isUnsure = (answer) => answer.warnings.some(({ code }) => code === "too_many_blanks");

export function verdict(model, answer) {
  const { risk_interval: interval, decision_threshold: limit } = answer;
  if (isUnsure(answer)) {
    return h("div.verdict.unsure",
      h("h2", `Too many values are blank to give a risk that ${event(model)}`),
      h("div", h("p.side", "It could lie anywhere from ", h("strong", span(interval, limit)), "."), gauge(answer, false)));
  }
  const positive = isPositive(answer);
  const side = answer.risk === limit ? "at" : positive ? "above" : "below";
  return h(positive ? "div.verdict.positive" : "div.verdict",
    h("h2",
      h("span.eyebrow", `Risk that ${event(model)}`), " ",
      h("span.big", risk(answer.risk, limit)), " ",
      interval && h("span.interval", `95% interval ${span(interval, limit)}`)),
    h("div",
      h("p.side", "That is ", h("strong", `${side} ${alertLevel(model)}`), "."),
      gauge(answer, true),
      h("p.hint",
        namesOutcome(model) && `Prediction: ${quoted(model, positive)}. `,
        interval && interval.low < limit && limit <= interval.high && "The interval reaches across the threshold.")));
}

/** From 0 to 100%, or to less where the threshold and the risk are both low. */
function gauge({ risk: own, risk_interval: interval, decision_threshold: limit }, withRisk) {
  const { low, high } = interval ?? { low: own, high: own };
  const end = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((share) => Math.max(high, 2 * limit) <= share) ?? 1;
  const at = (share) => percent(share / end, 2);
  return h("div.gauge", { "aria-hidden": "true", "--low": at(low), "--high": at(high), "--risk": at(own), "--limit": at(limit) },
    h("span", "0%"), h("div", withRisk && h("span.own")), h("span", percent(end)));
}

export function blanks(model, answer, goTo) {
  const { risk_if_known: range, worth_measuring: worth, decision_threshold: limit } = answer;
  return range && h("p.blanks",
    !isUnsure(answer) && ["Were the blanks all measured, the risk would likely be ", h("strong", span(range, limit)), "."],
    worth && [" Most worth measuring: ", h("strong", title(columnOf(model, worth))), ". ",
      button("Enter it", () => goTo(worth), "button.link")]);
}
