// A dataset's columns: how each was read, whether to use it, and what the user declares of it.

import { breakable, button, fill, h, warning } from "../dom.js";
import { field, select } from "../forms.js";
import { OPTIONS, count, exact, list, plural, range, some, worded } from "../wording.js";
import { finding } from "./questions.js";

const TYPES = [["number", "Number"], ["category", "Category"]];
const UNUSUAL = { identifier: "Identifiers", date: "Dates", text: "Free text", empty: "Empty", pressure: "Read as the two numbers below" };
const DIRECTIONS = [["", "May go either way"], ["increasing", "Can only rise"], ["decreasing", "Can only fall"]];
const TICKS = ["required", "exact", "words_missing", "known_in_advance"];

function contents(column) {
  const parts = [UNUSUAL[column.type]];
  if (column.type === "number" && column.low !== null) {
    parts.push(`${range(column.low, column.high)} ${column.unit ?? ""}`.trim());
  } else if (column.levels.length) parts.push(some(column.levels.map((level) => `“${level.name}”`), 4));
  else if (column.distinct) parts.push(plural(column.distinct, "value"));
  if (column.missing) parts.push(`${count(column.missing)} missing`);
  return parts.filter(Boolean).join(" · ");
}

export class ColumnRow {
  constructor(column, index, decimal) {
    const id = `column-${index}`;
    const named = (what) => ({ "aria-label": `${what} of ${column.name}` });
    const usual = TYPES.some(([type]) => type === column.type);
    const text = (what, own) => h("input", named(what), { placeholder: own ?? what, value: own });
    this.column = column;
    this.notices = [];
    this.hasDecimalCommas = (column.decimal ?? decimal) === ",";
    this.numberMarks = new Map(); // by their text: a number must not be read again with the file's decimal mark
    this.use = h("input", { type: "checkbox", id, checked: usual, "aria-describedby": `${id}-read ${id}-notes` });
    this.type = select(usual ? TYPES : [["", "Not used"], ...TYPES], named("Type"));
    this.type.value = usual ? column.type : "";
    this.label = text("Label", column.label);
    this.unit = text("Unit", column.unit);
    this.min = h("input", { type: "number", step: "any" });
    this.max = h("input", { type: "number", step: "any" });
    this.direction = select(DIRECTIONS);
    this.missing = h("input");
    for (const name of TICKS) this[name] = h("input", { type: "checkbox" });
    this.role = h("span.badge", { hidden: true });
    this.declared = h("p.declared");
    this.remarks = h("div.remarks");
    this.element = h("li",
      h("div.name", h("label", this.use, h("span", breakable(column.name))), this.role),
      h("p.hint.read", { id: `${id}-read` }, contents(column)),
      this.type, this.label, this.unit,
      h("details",
        h("summary", { "aria-label": `More about ${column.name}` }, "More"),
        h("div.grid",
          field(`${id}-direction`, OPTIONS.direction, this.direction),
          field(`${id}-min`, OPTIONS.min, this.min),
          field(`${id}-max`, OPTIONS.max, this.max),
          field(`${id}-missing`, OPTIONS.missing_values, this.missing, "Such as 0; 999"),
          h("label.choice", this.required, "Refuse a patient without it"),
          h("label.choice", this.exact, "Keep every spelling apart"),
          h("label.choice", this.words_missing, "Words mean not measured"),
          h("label.choice", this.known_in_advance, "Known at the time of prediction, though it looks like a leak"))),
      this.declared, this.remarks,
      h("div.notes", { id: `${id}-notes` }));
    this.type.addEventListener("change", () => (this.use.checked = Boolean(this.type.value)));
    this.use.addEventListener("change", () => this.use.checked && this.guessType());
  }

  get isUsed() {
    return this.use.checked && !this.use.disabled;
  }

  /** Semicolons part the values. So do commas, but not within a level or a number such as 0,5 or 9,999. */
  get marks() {
    const isOne = (text) => this.column.levels.some(({ name }) => name === text) ||
      (this.hasDecimalCommas ? /^-?[\d.]+,\d+$/ : /^-?[1-9]\d{0,2}(,\d{3})+$/).test(text);
    const parted = (text, mark) => text.split(mark).map((one) => one.trim()).filter(Boolean);
    return [";", ", ", ","].reduce((texts, mark) => texts.flatMap((text) => (isOne(text) ? text : parted(text, mark))), [this.missing.value]);
  }

  guessType() {
    this.type.value ||= this.column.low === null ? "category" : "number";
  }

  /** role: what else the column is for, such as "Outcome", which keeps it from being learned from. */
  update(role) {
    this.role.textContent = role ?? "";
    this.role.hidden = !role;
    this.use.disabled = this.type.disabled = Boolean(role) || !this.column.distinct || this.column.type === "pressure";
    for (const name of ["unit", "min", "max", "direction", "words_missing"]) this[name].disabled = !this.isUsed || this.type.value !== "number";
    this.required.disabled = this.known_in_advance.disabled = !this.isUsed;
    this.exact.disabled = !role && this.type.value !== "category";
    this.element.classList.toggle("unused", !this.isUsed);
    fill(this.declared, this.isUsed || role ? this.summary() : null);
    // Drawing a button again between its press and its release would lose the click.
    const open = this.notices.filter((notice) => !this.isSettled(notice));
    const key = open.map(({ message }) => message).join();
    if (key !== this.shown) fill(this.remarks, open.map((notice) => this.remark(notice)));
    this.shown = key;
  }

  /** What is set under "More", which may be folded. */
  summary() {
    const { direction, min, max, required, exact: apart, words_missing: words, known_in_advance: known } = this.declaration();
    return [
      direction && `Risk can only ${direction === "increasing" ? "rise" : "fall"} with it`,
      min !== undefined && `At least ${exact(min)}`,
      max !== undefined && `At most ${exact(max)}`,
      this.marks.length && `Not measured: ${this.marks.join("; ")}`,
      words && "Words mean not measured",
      known && "Known at the time of prediction",
      required && "Required",
      apart && "Spellings kept apart",
    ].filter(Boolean).join(" · ") || null;
  }

  isSettled({ code }) {
    if (code === "levels_merged") return this.exact.checked;
    if (code === "outcome_leak") return !this.isUsed || this.known_in_advance.checked;
    if (code === "not_a_number") return this.words_missing.checked && this.column.problems.every((problem) => problem.is_word);
    return code === "maybe_missing_code" && this.column.suspected_missing.every((mark) => this.marks.includes(String(mark)));
  }

  remark(notice) {
    const remedy = this.remedy(notice);
    return remedy ? warning(finding(notice), " ", remedy) : warning(worded(notice));
  }

  remedy({ code }) {
    const offer = (text, act) => button(text, () => {
      act();
      this.use.dispatchEvent(new Event("input", { bubbles: true })); // which clears a refusal
      this.element.dispatchEvent(new Event("change", { bubbles: true }));
      this.element.querySelector("summary").focus();
    });
    if (code === "levels_merged" && this.type.value === "category") {
      return offer("Keep every spelling apart", () => (this.exact.checked = true));
    }
    if (code === "outcome_leak") {
      return [offer("Untick it", () => this.tick(false)), " ", offer("It is known in advance", () => (this.known_in_advance.checked = true))];
    }
    if (code === "not_a_number" && this.column.problems.some((problem) => problem.is_word)) {
      return offer("Treat words as not measured", () => (this.words_missing.checked = true));
    }
    const marks = this.column.suspected_missing;
    return code === "maybe_missing_code" && offer(`Treat ${list(marks.map(exact))} as not measured`, () => this.addMarks(marks));
  }

  addMarks(marks) {
    for (const mark of marks) if (typeof mark === "number") this.numberMarks.set(String(mark), mark);
    this.missing.value = [...new Set([...this.marks, ...marks.map(String)])].join("; ");
  }

  tick(on) {
    this.use.checked = on && Boolean(this.type.value);
  }

  /** Only what differs from how the file was read, so that it also suits a corrected file. */
  declaration() {
    const given = (name, read = String) => {
      const text = this[name].value.trim();
      return this[name].disabled || !text || text === this.column[name] ? null : read(text);
    };
    const all = {
      type: given("type"),
      label: given("label"),
      unit: given("unit"),
      min: given("min", Number),
      max: given("max", Number),
      direction: given("direction"),
      ...Object.fromEntries(TICKS.map((name) => [name, (!this[name].disabled && this[name].checked) || null])),
      missing_values: this.marks.length ? this.marks.map((mark) => this.numberMarks.get(mark) ?? mark) : null,
    };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null));
  }

  restore(declared) {
    for (const name of ["type", "label", "unit", "min", "max", "direction"]) this[name].value = declared[name] ?? this[name].value;
    for (const name of TICKS) this[name].checked = declared[name] ?? false;
    if (declared.exact) this.type.value = "category";
    this.addMarks(declared.missing_values ?? []);
  }
}

export const columnList = (rows) =>
  h("div.columns",
    h("div.heads", { "aria-hidden": "true" },
      ["Known in time", "How it was read", "Type", "Label on forms", "Unit"].map((text) => h("span", text))),
    h("ul", rows.map((row) => row.element)));
