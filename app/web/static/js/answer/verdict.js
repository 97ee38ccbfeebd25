// The prediction, and this patient's risk.

import { h } from "../dom.js";
import { percent, risk, threshold } from "../format.js";
import { event, outcomeTitle } from "../wording.js";

export const isPositive = (answer) => answer.prediction === answer.positive_label;

export function verdict(model, answer) {
  const positive = isPositive(answer);
  const limit = threshold(answer.decision_threshold);
  const place = { "--risk": percent(answer.risk, 2), "--limit": percent(answer.decision_threshold, 2) };
  return h(positive ? "div.verdict.positive" : "div.verdict",
    h("h2", h("span.eyebrow", `Prediction for ${outcomeTitle(model)}`), " ", h("span.big", answer.prediction)),
    h("div",
      h("p.risk",
        h("span.eyebrow", `This patient’s risk that ${event(model)}`), " ",
        h("span.big", risk(answer.risk, answer.decision_threshold))),
      h("div.gauge", place, { "aria-hidden": "true" }),
      h("p.hint", `That ${positive ? "reaches" : "is under"} the model’s decision threshold of ${limit}.`)));
}
