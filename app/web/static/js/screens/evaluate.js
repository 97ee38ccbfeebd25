// The form that starts an evaluation.

import { call, get, modelPath } from "../api.js";
import { localTable, percentField, shareOf } from "../card/local-table.js";
import { breakable, fill, h } from "../dom.js";
import { field, onSubmit } from "../forms.js";
import { later } from "../later.js";
import { OPTIONS } from "../plain.js";
import { choose, primary, select, tableForm } from "../table-form.js";

const WAIT_SECONDS = 2; // a small table is done by then, and needs no progress bar
const MOST_LEVELS = 200;
const MOST_BY = 10;

export async function evaluateScreen({ name, version, isCurrent, kept }) {
  const model = await get(modelPath(name, version));
  const table = localTable(model);
  const score = select("existing_score");
  const others = model.versions.map((one) => one.version).filter((number) => number !== model.version).reverse();
  const rival = select("compare_with", [["", "None"],
    ...others.map((number) => [number, `Version ${number}${number === model.live_version ? " (live)" : ""}`])]);
  const [mapping, groups] = [h("div"), h("div.grid")];
  const order = h("form.panel", { autocomplete: "off", hidden: true },
    h("h2", "2. Say what to measure"),
    mapping,
    !model.horizon && h("div.grid", percentField("outcome_rate", "Only if the rows were sampled by outcome")),
    h("h3", "Comparisons"),
    h("div.grid",
      field("existing_score", OPTIONS.existing_score, score, "A column with a score to beat"),
      others.length > 0 && field("compare_with", OPTIONS.compare_with, rival, "On the same rows")),
    groups,
    primary("Evaluate"));

  /** Choosing a column offers one more. */
  function addGroup(columns) {
    const place = groups.children.length;
    const by = select("by");
    choose(by, "None", columns);
    by.addEventListener("change", () => place + 1 < MOST_BY && addGroup(columns), { once: true });
    groups.append(place ? field(`by-${place}`, "And of", by) : field("by", OPTIONS.by, by, "Such as sex or site"));
  }

  function offer(dataset) {
    fill(mapping, later(table.offer(dataset), () => table.element));
    choose(score, "None", dataset.columns.filter(({ type }) => type === "number"), model.options.existing_score);
    fill(groups);
    addGroup(dataset.columns.filter(({ distinct, type }) => distinct <= MOST_LEVELS && type !== "identifier"));
  }

  onSubmit(order, async () => {
    const job = await call("POST", modelPath(model.name, null, "/evaluate"), {
      ...table.request(),
      by: [...new Set(new FormData(order).getAll("by").filter(Boolean))],
      outcome_rate: shareOf(order.elements.outcome_rate),
      existing_score: score.value || null,
      compare_with: Number(rival.value) || null,
      dataset_id: kept.datasetId,
      version: model.version,
      keep: true,
    });
    const { status } = await get(`jobs/${job.id}?wait=${WAIT_SECONDS}`);
    if (isCurrent()) location.hash = `#/${status === "succeeded" ? "evaluation" : "jobs"}/${job.id}`;
  }, { busy: "Evaluating…", controlOf: (path) => table.controlOf(path) ?? order.querySelector(`[id="${CSS.escape(path)}"]`) });

  return h("div",
    h("h1", "Evaluate ", breakable(model.name), `, version ${model.version}`),
    h("p.lead", "Measure it on patients that it has not learned from, beside ", h("a", { href: `#/models/${model.name}/${model.version}` }, "its own card"), "."),
    await tableForm(model, kept, { hint: "With the model’s columns, and each patient’s outcome", order, offer }),
    order);
}
