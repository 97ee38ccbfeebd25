// Trying thresholds along the decision curve. The service words each stop.

import { button, fill, h } from "../dom.js";
import { keepDraft } from "../drafts.js";
import { rounded, threshold } from "../format.js";
import { field } from "../forms.js";
import { shown } from "../shown.js";

export function slider(model, allStops, isAdmin) {
  const [stops, own] = [allStops.filter((stop) => stop.marker), model.decision_threshold];
  if (!stops.length) return null;
  const distances = stops.map((stop) => Math.abs(stop.now.threshold - own));
  const start = distances.indexOf(Math.min(...distances));
  const control = h("input", { type: "range", min: 0, max: stops.length - 1, value: start, oninput: show });
  const readout = h("div.readout");
  const at = `revise/${model.name}/${model.version}`;
  const use = button("Use this threshold", () => {
    const percentage = String(rounded(100 * stops[control.value].now.threshold, 12));
    keepDraft(at, { "decide=decision_threshold": true, decision_threshold: percentage });
    location.hash = `#/${at}`;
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
