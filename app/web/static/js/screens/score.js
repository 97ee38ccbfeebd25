// The form that starts a scoring job.

import { call, get, modelPath } from "../api.js";
import { breakable, h } from "../dom.js";
import { field, onSubmit } from "../forms.js";
import { choose, primary, select, tableForm } from "../table-form.js";

export async function scoreScreen({ name, version, isCurrent, kept }) {
  const model = await get(modelPath(name, version));
  const names = select("id_column");
  const explain = select("explain", [["yes", "Risks with their explanations"], ["", "Risks alone"]]);
  const order = h("form.panel", { autocomplete: "off", hidden: true },
    h("h2", "2. Say what to write"),
    h("div.halves",
      field("id_column", "Column that names each row", names, "It is copied beside each answer"),
      field("explain", "For each row", explain, "Risks alone are far quicker on a large table")),
    primary("Score"));

  function offer({ columns }) {
    const usual = model.options.id_column;
    choose(names, "None", columns, usual);
    if (names.value) names.options[0].remove(); // the service would take training's column all the same
  }

  onSubmit(order, async () => {
    const request = { dataset_id: kept.datasetId, version: model.version, id_column: names.value || null, explain: Boolean(explain.value) };
    const job = await call("POST", modelPath(model.name, null, "/score"), request);
    if (isCurrent()) location.hash = `#/jobs/${job.id}`;
  }, { busy: "Starting…" });

  return h("div",
    h("h1", "Score a table with ", breakable(model.name), `, version ${model.version}`),
    h("p.lead", "Get a CSV file with an answer for every row. A row that cannot be read gets the cause instead."),
    await tableForm(model, kept, { hint: "With the model’s columns", order, offer, reading: { keep_ragged: true } }),
    order);
}
