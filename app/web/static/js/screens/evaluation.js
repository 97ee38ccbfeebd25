// An evaluation's figures, beside the card's.

import { get, modelPath, remove } from "../api.js";
import { slider } from "../card/slider.js";
import { askingButton } from "../dialog.js";
import { breakable, h } from "../dom.js";
import { moment } from "../format.js";
import { shown } from "../shown.js";

export async function evaluationScreen({ name: id }) {
  const path = `jobs/${encodeURIComponent(id)}`;
  const [job, view] = await Promise.all([get(path), get(`${path}/evaluation/view`)]);
  const model = await get(modelPath(job.model.name, job.model.version));
  const card = `#/models/${model.name}/${model.version}`;
  return h("div",
    h("div.heading",
      h("h1", breakable(model.name), `, version ${model.version}, on `, breakable(view.filename || "another table")),
      h("div.actions",
        askingButton("Delete", {
          question: "Delete this evaluation?",
          consequence: "It goes for good, from the version’s report too.",
          verb: "Delete the evaluation",
        }, () => remove(`${path}/evaluation`).then(() => location.replace(card))),
        h("a.button", { href: card }, "See the version"))),
    h("p.hint", `Evaluated ${moment(job.created_at)}.`),
    shown(view.tree, { threshold: slider(model, view.stops, true) }));
}
