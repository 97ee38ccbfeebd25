// The controls that say where one column's value is in a record. Each part is {element, read}.

import { button, fill, h } from "./dom.js";
import { clearNotes, field, select } from "./forms.js";
import { titleWithUnit } from "./wording.js";

const SOURCES = [["", "Nothing"], ["age", "Age"], ["gender", "Gender"], ["observation", "An observation"], ["condition", "A condition"]];
const GENDERS = ["female", "male", "other", "unknown"];
const LOINC = "http://loinc.org|";
const CONDITION_SYSTEMS = [
  ["http://snomed.info/sct|", "SNOMED CT"], ["http://hl7.org/fhir/sid/icd-10|", "ICD-10"], ["http://hl7.org/fhir/sid/icd-10-cm|", "ICD-10-CM"],
];
const USUAL_DAYS = 730;
const PARTS = { age, gender, observation, condition };
let controls = 0;

const labelled = (label, control, hint) => field(`hook-control-${++controls}`, label, control, hint);
const numberInput = (value, more) => h("input", { type: "number", step: "any", value }, more);
const numberOf = (input) => (input.value === "" ? undefined : input.valueAsNumber);

const selected = (choices, value = "") => Object.assign(select(choices), { value });

export function columnSource(column, id, written) {
  const control = selected(SOURCES, written?.source);
  const place = h("div.source-parts");
  const parts = {};
  function show() {
    const kind = control.value;
    if (kind) parts[kind] ??= PARTS[kind](column, kind === written?.source ? written : {});
    fill(place, parts[kind]?.element);
  }
  control.addEventListener("input", show);
  show();
  const element = h("div.source", { role: "group", "aria-label": titleWithUnit(column), oninput: () => clearNotes(element) },
    field(id, titleWithUnit(column), control), place);
  return {
    name: column.name,
    control,
    element,
    read: () => control.value && { source: control.value, ...parts[control.value].read() },
  };
}

/** One of the column's values. Left empty, it is null. */
function level(column, value) {
  if (column.type === "number") {
    const control = numberInput(value === null || value === undefined ? null : Number(value));
    return { control, read: () => numberOf(control) ?? null };
  }
  // A hook that was set through the API may spell a level in another way than training did.
  const levels = [...new Set([...column.levels, ...(value === null || value === undefined ? [] : [String(value)])])];
  const control = selected([["", "Missing"], ...levels], String(value ?? ""));
  return { control, read: () => (control.value === String(value) ? value : control.value || null) };
}

/** A code with no system is of the one that `system` gives. */
function codes(written, system, required) {
  const usual = system();
  const short = (code) => (code.startsWith(usual) ? code.slice(usual.length) : code);
  const shown = (written ?? []).map(short).join(", ");
  const control = h("input", { required, spellcheck: "false", value: shown });
  const typed = () => control.value.split(/[\s,]+/).filter(Boolean).map((code) => (code.includes("|") ? code : system() + code));
  return { control, read: () => (control.value === shown && system() === usual ? written ?? [] : typed()) };
}

/** A list that grows and shrinks. `make` returns a row's {fields, read}. */
function rows(noun, written, make) {
  const kept = new Set();
  const adder = button(`Add ${noun}`, () => add().querySelector("input").focus(), "button.link");
  const element = h("div", adder);
  function add(value) {
    const row = make(value);
    const line = h("div.source-row", row.fields, button(["Remove", h("span.unseen", ` ${noun}`)], () => {
      kept.delete(row);
      line.remove();
      element.dispatchEvent(new Event("input", { bubbles: true }));
      adder.focus();
    }, "button.link"));
    kept.add(row);
    adder.before(line);
    return line;
  }
  written.forEach(add);
  return { element, read: () => [...kept].map((row) => row.read()) };
}

function age(_, written) {
  const unit = selected(["years", "months", "days"], written.unit ?? "years");
  return { element: h("div.source-row", labelled("Counted in", unit)), read: () => ({ unit: unit.value }) };
}

function gender(column, written) {
  const alike = (name) => column.levels.find((own) => [name, name[0]].includes(own.toLowerCase()));
  const levels = GENDERS.map((name) => [name, level(column, written.levels ? written.levels[name] : alike(name))]);
  return {
    element: h("div.source-row", levels.map(([name, { control }]) => labelled(`If ${name}`, control))),
    read: () => ({ levels: Object.fromEntries(levels.map(([name, { read }]) => [name, read()]).filter(([, value]) => value !== null)) }),
  };
}

function condition(column, written) {
  const [first] = CONDITION_SYSTEMS.find(([uri]) => written.codes?.[0]?.startsWith(uri)) ?? CONDITION_SYSTEMS[0];
  const system = selected(CONDITION_SYSTEMS, first);
  const listed = codes(written.codes, () => system.value, true);
  const [present, absent] = ["present", "absent"].map((state) => level(column, written.levels?.[state]));
  present.control.required = true;
  return {
    element: h("div.source-row",
      labelled("Code system", system),
      labelled("Codes", listed.control, "Write system|code for any other."),
      labelled("If present", present.control),
      labelled("If absent", absent.control)),
    read: () => ({ codes: listed.read(), levels: { present: present.read(), absent: absent.read() } }),
  };
}

function observation(column, written) {
  const listed = codes(written.codes, () => LOINC, true);
  const panels = codes(written.panels, () => LOINC, false);
  const days = numberInput(written.max_age_days ?? USUAL_DAYS, { min: 0, step: 1 });
  const firstUnits = column.type === "number" ? [{ unit: column.unit }] : [];
  const units = rows("a unit", written.units ?? firstUnits, ({ unit, factor = 1, offset = 0 } = {}) => {
    const inputs = [h("input", { required: true, spellcheck: "false", value: unit }), numberInput(factor), numberInput(offset)];
    return {
      fields: ["Unit (UCUM)", "Multiply by", "Then add"].map((label, at) => labelled(label, inputs[at])),
      read: () => ({ unit: inputs[0].value, factor: numberOf(inputs[1]), offset: numberOf(inputs[2]) }),
    };
  });
  const firstAnswers = written.source || column.type === "number" ? [] : column.levels.slice(0, 8).map((own) => ["", own]);
  const answers = rows("an answer", [...Object.entries(written.levels ?? {}), ...firstAnswers], ([answer, value] = []) => {
    const input = h("input", { required: true, spellcheck: "false", value: answer });
    const own = level(column, value);
    own.control.required = true;
    return {
      fields: [labelled("Answer (a code or text)", input), labelled("Is read as", own.control)],
      read: () => [input.value.trim(), own.read()],
    };
  });
  return {
    element: [
      h("div.source-row",
        labelled("Codes", listed.control, "LOINC, or system|code."),
        labelled("Oldest, in days", days, "73000 takes any age."),
        labelled("Panels that hold it", panels.control, "Blood pressure needs none.")),
      units.element,
      answers.element,
    ],
    read: () => ({
      codes: listed.read(),
      panels: panels.read(),
      max_age_days: numberOf(days),
      units: units.read(),
      levels: Object.fromEntries(answers.read()),
    }),
  };
}
