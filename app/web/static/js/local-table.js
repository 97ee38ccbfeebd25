// Saying how another hospital's table holds a model's outcome and columns, from the service's guesses.

import { get, modelPath, withQuery } from "./api.js";
import { fill, h } from "./dom.js";
import { choice, choose, field, optionField, select } from "./forms.js";
import { OPTIONS, plural } from "./wording.js";

const ABSENT = ""; // no column's name is empty
const UNDECIDED = " "; // nor blank

/** One of the model's columns: its name in the table, and then its levels or its unit there. */
function columnRow(own, place, dataset, guess) {
  const id = `column-${place}`;
  const ours = own.levels.length ? own.levels : own.low === 0 && own.high === 1 ? ["0", "1"] : [];
  const source = select([[UNDECIDED, "Choose a column"], ...dataset.columns.map(({ name }) => name), [ABSENT, "Not in this table"]],
    { onchange: () => showParts({}) });
  source.value = guess ? (guess.column ?? UNDECIDED) : own.name;
  const parts = h("div.grid");
  const factor = h("input", { type: "number", min: 0, step: "any" });
  let levels = [];

  function showParts(guessed) {
    const theirs = dataset.columns.find(({ name }) => name === source.value)?.levels ?? [];
    const isOurs = (name) => ours.some((level) => level.toLowerCase() === name.toLowerCase());
    levels = theirs.filter(({ name }) => ours.length && !isOurs(name)).map(({ name }) => {
      const control = select([["", "Leave as it is"], ...ours]);
      control.value = Object.hasOwn(guessed, name) ? guessed[name] : "";
      return [name, control];
    });
    const hasUnit = own.type === "number" && !ours.length && source.value.trim();
    fill(parts,
      levels.map(([name, control], index) => field(`${id}-${index}`, `Its “${name}” is the model’s`, control)),
      hasUnit && field(`${id}-factor`, `Multiply ${own.name} by`, factor, `If it is not in ${own.unit ?? "the model’s unit"}. 1 vouches that it is.`));
  }

  function mapping() {
    if (source.value === UNDECIDED) return null;
    if (source.value === ABSENT) return { absent: true };
    const renamed = levels.filter(([, control]) => control.value).map(([name, control]) => [name, control.value]);
    return { column: source.value, levels: Object.fromEntries(renamed), factor: (factor.isConnected && Number(factor.value)) || null };
  }

  showParts(guess?.levels ?? {});
  const element = h("div.mapped", field(id, `The model’s ${own.name} is`, source), parts);
  return { name: own.name, element, source, factor, mapping, differs: Boolean(guess) || levels.length > 0 };
}

/** `offer` fills the controls for a dataset, and `request` gives what they say as the API's fields. */
export function localTable(model) {
  const timed = Boolean(model.horizon);
  const [target, label, patient, time, start] = Array.from({ length: 5 }, () => select());
  const [competing, columns] = [h("fieldset"), h("div")];
  let [dataset, rows] = [null, []];

  function offerLabels(guess = model.positive_label) {
    const labels = dataset.columns.find(({ name }) => name === target.value)?.levels ?? [];
    choose(label, "Choose a label", labels, guess);
    const ticks = labels.map(({ name }) => choice("checkbox", "competing", name, model.competing_labels.includes(name), name));
    fill(competing, timed && labels.length > 2 && [h("legend", OPTIONS.competing_labels), ticks]);
  }

  async function offer(chosen, isWanted) {
    const guess = await get(withQuery(modelPath(model.name, model.version, "/mapping"), { dataset_id: chosen.id }));
    if (!isWanted()) return;
    dataset = chosen;
    choose(target, "Choose a column", dataset.columns.filter(({ levels }) => levels.length), guess.target);
    offerLabels(guess.positive_label ?? undefined);
    choose(patient, "Found by its name, if any", dataset.columns, model.options.group_column);
    choose(time, "Choose a column", dataset.columns, model.options.time_column);
    choose(start, "None", dataset.columns, model.options.start_column);
    const guessOf = (name) => (Object.hasOwn(guess.columns, name) ? guess.columns[name] : null);
    rows = model.columns.map((own, place) => columnRow(own, place, dataset, guessOf(own.name)));
    const [differing, same] = [true, false].map((differs) => rows.filter((row) => row.differs === differs).map((row) => row.element));
    fill(columns,
      differing.length > 0 && [h("h3", "Columns that differ from the model’s"), h("p.hint", "What is filled in is a guess: check each one."), differing],
      same.length > 0 && h("details", h("summary", `${plural(same.length, "column")} with the model’s own name`), same));
  }

  const request = () => ({
    target: target.value || null,
    positive_label: label.value || null,
    group_column: patient.value || null,
    columns: Object.fromEntries(rows.map((row) => [row.name, row.mapping()]).filter(([, mapping]) => mapping)),
    ...(timed && {
      time_column: time.value || null,
      start_column: start.value || null,
      competing_labels: [...competing.querySelectorAll(":checked")].map(({ value }) => value),
    }),
  });

  function controlOf(path) {
    const row = rows.findLast(({ name }) => `${path}.`.startsWith(`columns.${name}.`));
    return row && (path.endsWith(".factor") && row.factor.isConnected ? row.factor : row.source);
  }

  target.addEventListener("change", () => offerLabels());
  target.required = label.required = time.required = true;
  const element = h("fieldset",
    h("div.grid",
      optionField("target", target),
      optionField("positive_label", label, `The table’s label for “${model.positive_label}”`),
      timed && optionField("time_column", time, `In ${model.time_unit ?? "the model’s unit"}, or a date`),
      timed && optionField("start_column", start, "If follow-up is a date"),
      optionField("group_column", patient, "If one patient can have several rows")),
    competing,
    columns);
  return { element, offer, request, controlOf };
}
