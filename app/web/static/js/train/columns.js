// A dataset's columns: how each was read, whether to use it, and what the user declares of it.

import { h, warning } from "../dom.js";
import { count, exact, plural, some } from "../format.js";
import { field, options } from "../forms.js";

const TYPES = [["number", "Number"], ["category", "Category"]];
const UNUSUAL = { identifier: "Identifiers", date: "Dates", text: "Free text", empty: "Empty" };

function contents(column) {
  const parts = [UNUSUAL[column.type]];
  if (column.type === "number") parts.push(`${exact(column.low)} to ${exact(column.high)}`);
  else if (column.levels.length) parts.push(some(column.levels.map((level) => `“${level.name}”`), 4));
  else if (column.distinct) parts.push(plural(column.distinct, "value"));
  if (column.missing) parts.push(`${count(column.missing)} missing`);
  return parts.filter(Boolean).join(" · ");
}

export class ColumnRow {
  constructor(column, index, notices) {
    const id = `column-${index}`;
    const named = (what) => ({ "aria-label": `${what} of ${column.name}` });
    const usual = TYPES.some(([type]) => type === column.type);
    this.column = column;
    this.use = h("input", { type: "checkbox", id, checked: usual, "aria-describedby": `${id}-read ${id}-notes` });
    this.type = h("select", named("Type"), options(usual ? TYPES : [["", "Not used"], ...TYPES]));
    this.type.value = usual ? column.type : "";
    this.label = h("input", named("Label"), { placeholder: "Label", maxlength: 200 });
    this.unit = h("input", named("Unit"), { placeholder: "Unit", maxlength: 200 });
    this.min = h("input", { type: "number", step: "any" });
    this.max = h("input", { type: "number", step: "any" });
    this.missing = h("input");
    this.required = h("input", { type: "checkbox" });
    this.role = h("span.badge", { hidden: true });
    this.element = h("li",
      h("div.name", h("label", this.use, h("span", column.name)), this.role),
      h("p.hint.read", { id: `${id}-read` }, contents(column)),
      this.type, this.label, this.unit,
      h("details",
        h("summary", named("Limits"), "Limits"),
        h("div.grid",
          field(`${id}-min`, "Refuse values under", this.min),
          field(`${id}-max`, "Refuse values over", this.max),
          field(`${id}-missing`, "Values that mean “not measured”", this.missing, "Such as 0; 999"),
          h("label.choice", this.required, "Refuse a patient without it"))),
      h("div.remarks", notices.map((notice) => warning(notice.message))),
      h("div.notes", { id: `${id}-notes` }));
    this.type.addEventListener("change", () => (this.use.checked = Boolean(this.type.value)));
    this.use.addEventListener("change", () => {
      if (this.use.checked) this.type.value ||= column.low === null ? "category" : "number";
    });
  }

  get isUsed() {
    return this.use.checked && !this.use.disabled;
  }

  /** role: what else the column is for, such as "Outcome", which keeps it from being learned from. */
  update(role) {
    this.role.textContent = role ?? "";
    this.role.hidden = !role;
    this.use.disabled = this.type.disabled = Boolean(role) || !this.column.distinct;
    this.unit.disabled = this.min.disabled = this.max.disabled = !this.isUsed || this.type.value !== "number";
    this.element.classList.toggle("unused", !this.isUsed);
  }

  tick(on) {
    this.use.checked = on && Boolean(this.type.value);
  }

  declaration() {
    const given = (control, read = String) =>
      control.disabled || !control.value.trim() ? null : read(control.value.trim());
    return {
      type: given(this.type),
      label: given(this.label),
      unit: given(this.unit),
      min: given(this.min, Number),
      max: given(this.max, Number),
      required: this.isUsed && this.required.checked,
      missing_values: this.missing.value.split(";").map((mark) => mark.trim()).filter(Boolean),
    };
  }

  /** Take up an earlier training's declaration. */
  restore(declared) {
    this.type.value = declared.type ?? this.type.value;
    for (const name of ["label", "unit", "min", "max"]) this[name].value = declared[name] ?? "";
    this.required.checked = declared.required ?? false;
    this.missing.value = (declared.missing_values ?? []).join("; ");
  }
}

export const columnList = (rows) =>
  h("div.columns",
    h("div.heads", { "aria-hidden": "true" },
      ["Known in time", "How it was read", "Type", "Label on forms", "Unit"].map((text) => h("span", text))),
    h("ul", rows.map((row) => row.element)));
