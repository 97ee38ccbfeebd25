// Submitting a form, and putting a refusal beside the field that it names.

import { Refusal } from "./api.js";
import { announce, failure, fill, h } from "./dom.js";
import { worded } from "./plain.js";

/** The same shape as the templates' `field` macro. */
export function field(id, label, control, hint) {
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-hint ${id}-notes`);
  return h("div.field",
    h("label", { for: id }, label),
    control,
    h("p.hint", { id: `${id}-hint` }, hint),
    h("div.notes", { id: `${id}-notes` }));
}

export const options = (pairs) => pairs.map(([value, text]) => h("option", { value }, text));

export const notesOf = (control) => control.form?.querySelector(`[id="${control.id}-notes"]`);

export function clearNotes(form) {
  for (const place of form.querySelectorAll(".notes, .problem")) fill(place);
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

/**
 * Run `action` on submit, one at a time. With `latest`, a second submit aborts the first's signal and takes over.
 * `controlOf` finds the control for a field of the API.
 */
export function onSubmit(form, action, { busy, controlOf, latest = false } = {}) {
  const button = form.querySelector("button.primary");
  const idle = button.textContent;
  let running = null;
  controlOf ??= (name) => form.elements.namedItem(name);
  form.addEventListener("input", ({ target }) => {
    target.removeAttribute("aria-invalid");
    notesOf(target)?.replaceChildren();
  });
  form.addEventListener("invalid", ({ target }) => reveal(target), true);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (running && !latest) return;
    running?.abort();
    const { signal } = (running = new AbortController());
    clearNotes(form);
    button.ariaDisabled = "true"; // `disabled` would drop the keyboard's focus
    if (busy) announce((button.textContent = busy));
    try {
      await action(signal);
    } catch (error) {
      if (form.isConnected && !signal.aborted) showRefusal(form, error, controlOf);
      if (!(error instanceof Refusal)) throw error;
    } finally {
      if (!signal.aborted) {
        running = button.ariaDisabled = null;
        button.textContent = idle;
      }
    }
  });
}

function reveal(control) {
  const folded = control.closest("details");
  if (folded) folded.open = true;
}

function showRefusal(form, error, controlOf) {
  const errors = error.errors?.length ? error.errors : [error];
  const marked = [];
  for (const fault of errors) {
    const control = controlOf(fault.field ?? "");
    const notes = control && !control.disabled && notesOf(control);
    (notes || form.querySelector(".problem")).append(failure(worded(fault)));
    if (!notes) continue;
    control.setAttribute("aria-invalid", "true");
    reveal(control);
    marked.push(control);
  }
  marked[0]?.focus();
  (marked[0] ?? form.querySelector(".problem")).scrollIntoView({ block: "center" });
}
