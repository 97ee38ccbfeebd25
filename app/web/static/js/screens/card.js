import { get, modelPath } from "../api.js";
import { performance } from "../card/performance.js";
import { inputs, provenance } from "../card/provenance.js";
import { screening } from "../card/screening.js";
import { subgroups } from "../card/subgroups.js";
import { versions } from "../card/versions.js";
import { leakAlarm } from "../card/warnings.js";
import { h, warning } from "../dom.js";
import { moment, threshold } from "../format.js";
import { KINDS, event } from "../wording.js";

export async function cardScreen({ name, version, isAdmin, refresh }) {
  const model = await get(modelPath(name, version));
  const isLive = model.version === model.live_version;
  const at = `${model.name}/${model.version}`;
  return h("div",
    h("div.heading",
      h("h1", `${model.name}, version ${model.version} `, h(isLive ? "span.badge.live" : "span.badge", isLive ? "Live" : "Not live")),
      h("div.actions",
        isAdmin && h("a.button", { href: `#/retrain/${at}` }, "Change and train again"),
        h("a.button.primary", { href: `#/predict/${isLive ? model.name : at}` }, "Assess a patient"))),
    h("p.lead",
      `${KINDS[model.kind] ?? model.kind} model, trained ${moment(model.created_at)}. It predicts that `,
      h("strong", event(model)),
      ` from a risk of ${threshold(model.decision_threshold)}.`),
    leakAlarm(model),
    model.card.warnings.filter(({ code }) => code !== "outcome_leak").map(({ message }) => warning(message)),
    performance(model),
    model.card.screening && screening(model, isAdmin),
    isAdmin && model.kind === "personalized" && subgroups(model),
    versions(model, isAdmin, refresh),
    h("section.panel", h("h2", "How it was made"), provenance(model), inputs(model)));
}
