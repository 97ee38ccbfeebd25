import { get, modelPath, withQuery } from "../api.js";
import { breakable, facts, h } from "../dom.js";
import { count, fixed, percent, plural } from "../format.js";
import { alerts } from "../monitor/alerts.js";
import { encounterForm, ledgerForm } from "../monitor/ledger.js";
import { outcomesForm } from "../monitor/outcomes.js";
import { trends } from "../monitor/trends.js";
import { estimate } from "../card/performance.js";

export async function monitorScreen({ name, version, refresh, kept }) {
  const [model, found] = await Promise.all([
    get(modelPath(name, version)),
    get(withQuery(modelPath(name, version, "/monitor"), { period: kept.period })),
  ]);
  const isOn = found.keep_days !== null;
  const isLive = model.version === model.live_version;
  const others = model.versions.filter((other) => other.version !== model.version).reverse();
  const showBy = (period) => {
    kept.period = period;
    return refresh();
  };
  return h("div.monitor",
    h("div.heading",
      h("h1", "Monitor of ", breakable(model.name), `, version ${model.version} `,
        h(isLive ? "span.badge.live" : "span.badge", isLive ? "Live" : "Not live")),
      h("div.actions", h("a.button", { href: `#/models/${model.name}/${model.version}` }, "See the card"))),
    isOn && others.length > 0 && h("p.lead", "Each version is watched apart. See also ",
      others.map((other, index) => [index ? ", " : "", h("a", { href: `#/monitor/${model.name}/${other.version}` }, `version ${other.version}`)]), "."),
    isOn && [alerts(found), totals(found), found.periods.length > 0 && trends(found, showBy)],
    h("div.halves", isOn && [outcomesForm(model, kept, refresh), encounterForm(model, refresh)]),
    ledgerForm(model, found.keep_days, refresh));
}

function totals(found) {
  const { accepted, overridden } = found.cards;
  return h("section.panel",
    h("h2", `In the last ${plural(found.keep_days, "day")}`),
    facts([
      ["Answers", h("strong", count(found.predictions))],
      ["Alert rate", estimate(found.positive_share, (share) => percent(share, 1))],
      ["With an outcome", h("strong", count(found.with_outcome))],
      found.observed && ["Observed", estimate(found.observed, (share) => percent(share, 1))],
      found.observed && ["Expected", h("strong", percent(found.expected, 1))],
      found.performance && ["AUC", estimate(found.performance.auc, (auc) => fixed(auc, 2))],
    ]),
    accepted + overridden > 0 && h("p",
      `In the record system, clinicians have accepted ${count(accepted)} of this model’s cards and overridden ${count(overridden)}.`),
    h("p.hint", "The alert rate is the share of answers at or above the alert threshold. Ranges are 95% intervals."));
}
