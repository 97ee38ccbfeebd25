// The forms that start an evaluation, and a scoring job.

import { call, get, modelPath } from "../api.js";
import { fill, h, heading } from "../dom.js";
import { choose, field, onSubmit, optionField, percentField, select, shareOf, submission } from "../forms.js";
import { localTable } from "../local-table.js";
import { tableForm } from "../table-form.js";

const WAIT_SECONDS = 2; // a small table is done by then, and needs no progress bar
const MOST_LEVELS = 200;
const MOST_BY = 10;

export async function evaluateScreen(model, { isCurrent, entry }) {
  const table = localTable(model);
  const score = select();
  const others = model.versions.map((one) => one.version).filter((number) => number !== model.version).reverse();
  const rival = select([["", "None"],
    ...others.map((number) => [number, `Version ${number}${number === model.live_version ? " (live)" : ""}`])]);
  const groups = h("div.grid");
  const order = h("form.panel", { autocomplete: "off", hidden: true },
    h("h2", "2. Say what to measure"),
    table.element,
    h("div.grid", percentField("outcome_rate", "Only if the rows were sampled by outcome")),
    h("h3", "Comparisons"),
    h("div.grid",
      optionField("existing_score", score, "A column with a score to beat"),
      others.length > 0 && optionField("compare_with", rival, "On the same rows")),
    groups,
    submission("Evaluate"));

  /** Choosing a column offers one more. */
  function addGroup(columns) {
    const place = groups.children.length;
    const by = select([], { name: "by" });
    choose(by, "None", columns);
    by.addEventListener("change", () => place + 1 < MOST_BY && addGroup(columns), { once: true });
    groups.append(place ? field(`by-${place}`, "And of", by) : optionField("by", by, "Such as sex or site"));
  }

  function offer(dataset, isWanted) {
    choose(score, "None", dataset.columns.filter(({ type }) => type === "number"), model.options.existing_score);
    fill(groups);
    addGroup(dataset.columns.filter(({ distinct, type }) => distinct <= MOST_LEVELS && type !== "identifier"));
    return table.offer(dataset, isWanted);
  }

  const upload = await tableForm(model, entry, { hint: "With the model’s columns, and each patient’s outcome", order, offer });
  onSubmit(order, async () => {
    const job = await call("POST", modelPath(model.name, null, "/evaluate"), {
      ...table.request(),
      by: [...new Set(new FormData(order).getAll("by").filter(Boolean))],
      outcome_rate: shareOf(order.elements.outcome_rate),
      existing_score: score.value || null,
      compare_with: Number(rival.value) || null,
      dataset_id: upload.elements.dataset_id.value,
      version: model.version,
      keep: true,
    });
    const { status } = await get(`jobs/${job.id}?wait=${WAIT_SECONDS}`);
    if (isCurrent()) location.hash = `#/${status === "succeeded" ? "evaluation" : "jobs"}/${job.id}`;
  }, { busy: "Evaluating…", controlOf: table.controlOf });

  return h("div",
    heading("Evaluate ", model),
    h("p.lead", "Measure it on patients that it has not learned from, beside its own card."),
    upload,
    order);
}

export async function scoreScreen(model, { isCurrent, entry }) {
  const names = select();
  const explain = select([["yes", "Risks with their explanations"], ["", "Risks alone"]]);
  const order = h("form.panel", { autocomplete: "off", hidden: true },
    h("h2", "2. Say what to write"),
    h("div.halves",
      optionField("id_column", names, "It is copied beside each answer"),
      field("explain", "For each row", explain, "Risks alone are far quicker on a large table")),
    submission("Score"));

  function offer({ columns }) {
    choose(names, "None", columns, model.options.id_column);
    if (names.value) names.options[0].remove(); // the service would take training's column all the same
  }

  const upload = await tableForm(model, entry, { hint: "With the model’s columns", order, offer, reading: { keep_ragged: true } });
  onSubmit(order, async () => {
    const request = { dataset_id: upload.elements.dataset_id.value, version: model.version, id_column: names.value || null, explain: Boolean(explain.value) };
    const job = await call("POST", modelPath(model.name, null, "/score"), request);
    if (isCurrent()) location.hash = `#/jobs/${job.id}`;
  }, { busy: "Starting…" });

  return h("div",
    heading("Score a table with ", model),
    h("p.lead", "Get a CSV file with an answer for every row. A row that cannot be read gets the cause instead."),
    upload,
    order);
}
