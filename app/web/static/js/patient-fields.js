// A control for each of a model's columns.

import { Refusal } from "./api.js";
import { breakable, h, warning } from "./dom.js";
import { field, notesOf, select } from "./forms.js";
import { range, titleWithUnit, worded } from "./wording.js";

const PLAIN_NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/;
const MAYBE_THOUSANDS = /^[-+−]?[1-9]\d{0,2}[.,]\d{3}$/;
const NARROW = 17; // the characters of a label's word, or of a level, that fit in half the form's width

/** A phone's keypad may offer only a comma. Anything else goes as text, to be read as training read it. */
function asNumber(typed) {
  const text = typed.replace("−", "-");
  const value = Number(text.replace(",", "."));
  return PLAIN_NUMBER.test(text) && Number.isFinite(value) ? value : text;
}

function controlFor(column) {
  const common = { "aria-required": column.required && "true" };
  if (column.type === "number") {
    // The decimal keypad has no minus sign.
    return h("input", common, { inputmode: column.low >= 0 && "decimal", spellcheck: "false" });
  }
  const levels = column.levels.toSorted(new Intl.Collator("en", { numeric: true }).compare);
  return select([["", column.required ? "Choose" : "Not known"], ...levels], common);
}

export class PatientFields {
  /** typed: what to fill in, as `typed` gave it. */
  constructor(model, typed) {
    this.model = model;
    this.controls = new Map(model.columns.map((column) => [column.name, controlFor(column)]));
    this.element = h("div.fields", model.columns.map((column, index) =>
      field(`value-${index}`, titleWithUnit(column), this.controls.get(column.name),
        [column.low !== null && range(column.low, column.high), column.required && "required"].filter(Boolean).join(", "))));
    for (const column of model.columns) {
      const control = this.controls.get(column.name);
      const label = titleWithUnit(column);
      const isWide = label.length > 3 * NARROW || [...label.split(" "), ...column.levels].some(({ length }) => length > NARROW);
      control.parentElement.classList.toggle("wide", isWide);
      control.value = typed?.get(column.name) ?? "";
      if (control.selectedIndex < 0) control.value = "";
    }
  }

  typed() {
    return new Map([...this.controls].map(([name, { value }]) => [name, value]));
  }

  read() {
    return Object.fromEntries(this.model.columns.flatMap(({ name, type }) => {
      const { value } = this.controls.get(name);
      return value.trim() ? [[name, type === "number" ? asNumber(value.trim()) : value]] : [];
    }));
  }

  /** Either mark may be typed here, so 1,900 could be read a thousand times too large or too small. */
  refuseDoubtful() {
    const errors = this.model.columns.flatMap(({ name, type, decimal }) => {
      const text = this.controls.get(name).value.trim();
      if (type !== "number" || !MAYBE_THOUSANDS.test(text) || text.includes(decimal)) return [];
      const [whole, fraction] = ["", decimal].map((mark) => text.replace(/[.,]/, mark));
      return [{ field: `patient.${name}`, message: `This could mean two things. Enter ${whole} or ${fraction}.` }];
    });
    if (errors.length) throw new Refusal({ code: "doubtful_number", errors });
  }

  annotate(notices) {
    for (const notice of notices) {
      const control = this.controls.get(notice.feature);
      const outranked = notice.code === "missing_value" &&
        notices.some(({ code, feature }) => code === "missing_value_matters" && feature === notice.feature);
      if (control && !outranked) notesOf(control).append(warning(breakable(worded(notice))));
    }
  }

  controlOf(apiField) {
    return apiField.startsWith("patient.") ? this.controls.get(apiField.slice("patient.".length)) : null;
  }
}
