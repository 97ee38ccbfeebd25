// The card's figures, beside the baselines'.

import { calibrationChart, rocChart } from "../charts/performance.js";
import { h, table } from "../dom.js";
import { count, fixed, percent } from "../format.js";
import { plain } from "../plain.js";
import { quoted } from "../wording.js";

const BASELINES = { logistic_regression: "Logistic regression", best_sparse_rule: "Best single rule", before_recalibration: "Before recalibration" };
const share = (value) => percent(value, 1);
const score = (value) => fixed(value, 3);

export const MEASURES = [
  ["Error", "Predictions that were wrong", (p) => p.error, share],
  ["Sensitivity", "Cases that it caught", (p) => p.sensitivity, share],
  ["Specificity", "Non-cases that it cleared", (p) => p.specificity, share],
  ["Positive predictive value", "Alarms that were right", (p) => p.positive_predictive_value, share],
  ["Negative predictive value", "All-clears that were right", (p) => p.negative_predictive_value, share],
  ["AUC", "1 is perfect, 0.5 is chance", (p) => p.auc, score],
  ["Brier score", "Lower is better", (p) => p.brier, score],
  ["Calibration slope", "Under 1, risks are too extreme", (p) => p.calibration.slope, (v) => fixed(v, 2)],
  ["Observed less expected", "Over 0, risks are too low", (p) => p.calibration.observed_less_expected, share],
];

export const estimate = (figure, show) =>
  figure
    ? [h("strong", show(figure.estimate)), " ", h("span.hint", `${show(figure.low)} to ${show(figure.high)}`)]
    : h("span.hint", "not available");

/** The model, then the simpler ones, from a card or an evaluation. */
export const rivalsOf = ({ performance, baselines }) =>
  [{ name: "This model", performance }, ...baselines.map((one) => ({ ...one, name: BASELINES[one.name] ?? one.name }))];

/** A column for each of `rivals`, a ROC curve for each of `drawn`, and the first one's calibration. */
export function figures(rivals, drawn, notes) {
  const rows = MEASURES.map(([name, meaning, pick, show]) => [
    [name, " ", h("span.hint", meaning)],
    ...rivals.map((rival) => estimate(pick(rival.performance), show)),
  ]);
  return h("div.performance",
    h("div", h("div.measures", table("Figures beside simpler models", ["Measure", ...rivals.map(({ name }) => name)], rows)), notes),
    h("div.curves", rocChart(drawn), calibrationChart(rivals[0].performance.calibration)));
}

export function performance(model) {
  const { card } = model;
  const own = card.performance;
  const rivals = rivalsOf(card);
  return h("section.panel",
    h("h2", "How well it predicts"),
    h("p.prose",
      `On ${count(own.rows)} ${own.patients ? `rows of ${count(own.patients)} ` : ""}patients`,
      card.folds ? `, each held out of training in one of ${card.folds} folds. ` : ". ",
      `${count(own.positives)} of ${own.patients ? "the rows" : "them"} (${percent(own.positives / own.rows)}) were cases: ${quoted(model, true)}. `,
      "Ranges are 95% intervals."),
    figures(rivals, rivals, card.notes.map((note) => h("p.hint", plain(note)))));
}
