import { MEASURES, estimate } from "../card/performance.js";
import { h, table } from "../dom.js";
import { count } from "../format.js";

const COMPARED = { AUC: "auc", "Brier score": "brier", Error: "error", Sensitivity: "sensitivity", Specificity: "specificity" };

export function comparison(model, { version, performance, other, difference }) {
  const names = [model.version, version].map((number) => `Version ${number}`);
  const rows = Object.keys(COMPARED).map((name) => {
    const [, meaning, pick, show] = MEASURES.find(([title]) => title === name);
    const signed = (value) => `${/^0[.0]*%?$|^−/.test(show(value)) ? "" : "+"}${show(value)}`;
    return [[name, " ", h("span.hint", meaning)], estimate(pick(performance), show), estimate(pick(other), show), estimate(difference[COMPARED[name]], signed)];
  });
  const { auc } = difference;
  const better = auc?.low > 0 ? names[0] : auc?.high < 0 ? names[1] : "Neither version";
  return h("section.panel",
    h("h2", `Against version ${version}`),
    h("p.prose", auc && h("strong", `${better} has a clearly higher AUC. `),
      `Both were measured on the same ${count(performance.rows)} rows, each at its own threshold. A difference is clear when its interval leaves out 0.`),
    h("div.measures", table("The two versions", ["Measure", ...names, "Difference"], rows)));
}
