import { get, getAll, getText, modelPath } from "../api.js";
import { slider } from "../card/slider.js";
import { modelHistory, versions } from "../card/versions.js";
import { breakable, button, download, h } from "../dom.js";
import { moment } from "../format.js";
import { later } from "../later.js";
import { shown } from "../shown.js";
import { KINDS } from "../wording.js";

function suspects({ name, version }) {
  const save = async () => download(await getText(modelPath(name, version, "/row-weights")), `${name}-${version}-row-weights.csv`);
  return later(get(modelPath(name, version, "/row-weights/view")), ({ tree }) => [shown(tree), button("Download all rows", save)]);
}

export async function cardScreen({ name, version, isAdmin, refresh }) {
  const model = await get(modelPath(name, version));
  const [view, events] = await Promise.all([
    get(modelPath(model.name, model.version, "/view")),
    isAdmin && getAll(modelPath(model.name, null, "/history")),
  ]);
  const { revision } = model.card;
  const isLive = model.version === model.live_version;
  const at = `${model.name}/${model.version}`;
  const link = (place, text) => h("a.button", { href: `#/${place}/${at}` }, text);
  return h("div",
    h("div.heading",
      h("h1", breakable(model.name), `, version ${model.version} `, h(isLive ? "span.badge.live" : "span.badge", isLive ? "Live" : "Not live")),
      h("div.actions",
        view.has_chart && link("chart", "Points chart"),
        isAdmin && [
          link("hook", "Record systems"),
          link("monitor", "Monitor"),
          link("report", "Report"),
          link("revise", "Revise"),
          link("retrain", "Change and train again"),
        ],
        h("a.button.primary", { href: `#/predict/${isLive ? model.name : at}` }, "Assess a patient"))),
    h("p.hint", `${KINDS[model.kind] ?? model.kind} model, ${revision ? `revised from version ${revision.from_version} on` : "trained"} ${moment(model.created_at)}.`),
    shown(view.tree, {
      threshold: slider(model, view.stops, isAdmin),
      get suspects() {
        return isAdmin && suspects(model); // fetched only if the card has a place for them
      },
      evaluate: h("div.actions",
        link("evaluate", "Evaluate on a table"),
        link("score", "Score a table"),
        h("a.button", { href: `#/work/${model.name}` }, "Scores and jobs")),
      versions: [versions(model, isAdmin, refresh), isAdmin && modelHistory(events)],
    }));
}
