import { get, getAll, getIfAny, modelPath } from "../api.js";
import { curves } from "../card/curves.js";
import { decisions } from "../card/decisions.js";
import { evaluations } from "../card/evaluations.js";
import { findings } from "../card/findings.js";
import { modelHistory } from "../card/history.js";
import { performance, rivalsOf } from "../card/performance.js";
import { inputs, provenance } from "../card/provenance.js";
import { rule } from "../card/rule.js";
import { screening } from "../card/screening.js";
import { subgroups } from "../card/subgroups.js";
import { validation } from "../card/validation.js";
import { versions } from "../card/versions.js";
import { leakAlarm, otherWarnings } from "../card/warnings.js";
import { breakable, h } from "../dom.js";
import { moment } from "../format.js";
import { KINDS, alertLevel, event } from "../wording.js";

export async function cardScreen({ name, version, isAdmin, refresh }) {
  const model = await get(modelPath(name, version));
  const part = (path) => getIfAny(modelPath(model.name, model.version, path));
  const [audit, shapes] = await Promise.all([isAdmin ? part("/findings") : null, part("/curves")]);
  const events = isAdmin && (await getAll(modelPath(model.name, null, "/history")));
  const { revision } = model.card;
  const isLive = model.version === model.live_version;
  const at = `${model.name}/${model.version}`;
  return h("div",
    h("div.heading",
      h("h1", breakable(model.name), `, version ${model.version} `, h(isLive ? "span.badge.live" : "span.badge", isLive ? "Live" : "Not live")),
      h("div.actions",
        isAdmin && h("a.button", { href: `#/hook/${at}` }, "Record systems"),
        isAdmin && h("a.button", { href: `#/monitor/${at}` }, "Monitor"),
        isAdmin && h("a.button", { href: `#/report/${at}` }, "Report"),
        isAdmin && h("a.button", { href: `#/revise/${at}` }, "Revise"),
        isAdmin && h("a.button", { href: `#/retrain/${at}` }, "Change and train again"),
        h("a.button.primary", { href: `#/predict/${isLive ? model.name : at}` }, "Assess a patient"))),
    h("p.lead",
      `${KINDS[model.kind] ?? model.kind} model, ${revision ? `revised from version ${revision.from_version} on` : "trained"} ${moment(model.created_at)}. It gives the risk that `,
      h("strong", event(model)),
      `, and compares it with ${alertLevel(model)}.`),
    leakAlarm(model),
    isAdmin && findings(model, audit),
    otherWarnings(model, audit),
    performance(model),
    model.card.validation && validation(model),
    decisions(rivalsOf(model.card), model.decision_threshold),
    isAdmin && evaluations(model),
    model.rule && rule(model),
    shapes && curves(model, shapes),
    model.card.screening && screening(model, isAdmin),
    isAdmin && model.kind === "personalized" && subgroups(model),
    versions(model, isAdmin, refresh),
    isAdmin && modelHistory(events),
    h("section.panel", h("h2", "How it was made"), provenance(model), inputs(model)));
}
