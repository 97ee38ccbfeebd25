// What is known of a version: its card, its points chart and an evaluation.

import { get, getAll, getText, modelPath, remove } from "../api.js";
import { address, breakable, button, download, failure, fill, h, heading, linkButton, shown } from "../dom.js";
import { keepDraft } from "../drafts.js";
import { actingButton, askingButton, field } from "../forms.js";
import { modelHistory, versions } from "../versions.js";
import { KINDS, asPercentage, moment, threshold, worded } from "../wording.js";

/** Trying thresholds along the decision curve. The service words each stop. */
function slider(model, allStops, isAdmin) {
  const [stops, own] = [allStops.filter((stop) => stop.marker), model.decision_threshold];
  if (!stops.length) return null;
  const distances = stops.map((stop) => Math.abs(stop.now.threshold - own));
  const start = distances.indexOf(Math.min(...distances));
  const control = h("input", { type: "range", min: 0, max: stops.length - 1, value: start, oninput: show });
  const readout = h("div.readout");
  const use = button("Use this threshold", () => {
    const at = address("revise", model);
    keepDraft(at, { decide: "decision_threshold", decision_threshold: asPercentage(stops[control.value].now.threshold) });
    location.hash = at;
  });
  const back = button(`Back to its own ${threshold(own)}`, () => {
    control.value = start;
    control.focus();
    show();
  }, "button.link");

  function show() {
    const stop = stops[control.value];
    control.setAttribute("aria-valuetext", stop.spoken);
    fill(readout, shown(stop.tree));
    back.hidden = stop === stops[start];
    use.hidden = !isAdmin || stop.now.threshold === own;
    const [cx, cy] = stop.marker;
    const marker = control.closest("section")?.querySelector(".marker");
    if (marker) fill(marker, { cx, cy });
  }

  show();
  return h("div",
    field("tried-threshold", "Try a threshold", control, "Trying one does not change the model."),
    readout,
    h("div.actions", use, back));
}

/** The rows that were set aside. They wait for a request of their own, and fail alone. */
function suspects({ name, version }) {
  const save = async () => download(await getText(modelPath(name, version, "/row-weights")), `${name}-${version}-row-weights.csv`);
  const place = h("div", { "aria-busy": "true" }, h("p.hint", "Loading…"));
  get(modelPath(name, version, "/row-weights/view"))
    .then(({ tree }) => fill(place, shown(tree), actingButton("Download all rows", save)), (error) => fill(place, failure(worded(error))))
    .finally(() => place.removeAttribute("aria-busy"));
  return place;
}

export async function cardScreen(model, { isAdmin, refresh }) {
  const [view, events] = await Promise.all([
    get(modelPath(model.name, model.version, "/view")),
    isAdmin && getAll(modelPath(model.name, null, "/history")),
  ]);
  const { revision } = model.card;
  const isLive = model.version === model.live_version;
  const link = (place, text) => linkButton(text, address(place, model));
  const made = revision ? `revised from version ${revision.from_version} on` : "trained";
  return h("div",
    heading("", model,
      view.has_chart && link("chart", "Points chart"),
      isAdmin && [
        link("hook", "Record systems"),
        link("monitor", "Monitor"),
        link("report", "Report"),
        link("revise", "Revise"),
        link("retrain", "Change and train again"),
      ],
      h("a.button.primary", { href: address("predict", isLive ? { name: model.name } : model) }, "Assess a patient")),
    h("p.hint", `${KINDS[model.kind]} model, ${made} ${moment(model.created_at)}.`),
    shown(view.tree, {
      threshold: slider(model, view.stops, isAdmin),
      get suspects() {
        return isAdmin && suspects(model); // fetched only if the card has a place for them
      },
      evaluate: h("div.actions",
        link("evaluate", "Evaluate on a table"),
        link("score", "Score a table"),
        link("work", "Scores and jobs")),
      versions: [versions(model, isAdmin, refresh), isAdmin && modelHistory(events)],
    }));
}

export async function chartScreen({ name, version }) {
  const { model, tree } = await get(modelPath(name, version, "/chart/view"));
  const back = linkButton("See the version", address("models", model));
  return h("div.points-chart",
    heading("Points chart of ", model, back, button("Print", () => print(), "button.primary")),
    h("div.panel", shown(tree)));
}

export async function evaluationScreen({ name: id }) {
  const path = `jobs/${encodeURIComponent(id)}`;
  const [job, view] = await Promise.all([get(path), get(`${path}/evaluation/view`)]);
  const model = await get(modelPath(job.model.name, job.model.version));
  const card = address("models", model);
  const deletion = askingButton("Delete", {
    question: "Delete this evaluation?",
    consequence: "It goes for good, from the version’s report too.",
    verb: "Delete the evaluation",
  }, () => remove(`${path}/evaluation`).then(() => location.replace(card)));
  return h("div",
    heading(["On ", breakable(view.filename || "another table"), ": "], model, deletion, linkButton("See the version", card)),
    h("p.hint", `Evaluated ${moment(job.created_at)}.`),
    shown(view.tree, { threshold: slider(model, view.stops, true) }));
}
