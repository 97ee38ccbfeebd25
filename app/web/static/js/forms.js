// Controls, submitting a form with its refusals beside their fields, and questions in a dialog.

import { Refusal } from "./api.js";
import { announce, button, failure, fill, h } from "./dom.js";
import { OPTIONS, SHARES, asShare, worded } from "./wording.js";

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

/** A field for one of the API's options, under its name. */
export function optionField(name, control, hint) {
  control.name = name;
  return field(name, OPTIONS[name] + (SHARES.includes(name) ? " (%)" : ""), control, hint);
}

export const percentField = (name, hint, required = false) =>
  optionField(name, h("input", { type: "number", min: 0, max: 100, step: "any", required }), hint);

export const shareOf = (control) => (control.value && !control.disabled ? asShare(control.value) : null);

/** Each choice is [value, text], or one text for both. */
export const options = (choices) => choices.map((one) => [one].flat()).map(([value, text = value]) => h("option", { value }, text));

export const select = (choices = [], ...attributes) => h("select", attributes, options(choices));

/** Offer these columns or levels, and choose the usual one if it is among them. */
export function choose(control, none, columns, usual) {
  fill(control, options([["", none], ...columns.map(({ name }) => name)]));
  control.value = columns.some(({ name }) => name === usual) ? usual : "";
}

export const choice = (type, name, value, checked, label, hint) =>
  h("label.choice", h("input", { type, name, value, checked }), h("span", label, hint && h("span.hint", hint)));

/** A form's end: the place for a refusal, its own button, and any others. */
export const submission = (text, ...others) =>
  [h("div.problem", { role: "alert" }), h("div.actions", h("button.primary", text), others)];

export const notesOf = (control) => control.form?.querySelector(`[id="${control.id}-notes"]`);

export function clearNotes(form) {
  for (const place of form.querySelectorAll(".notes, .problem")) fill(place);
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

/**
 * Run `action` on submit, one at a time. With `latest`, a second submit aborts the first's signal and takes over.
 * `controlOf` finds the control for a field of the API, where that is not the control's name.
 */
export function onSubmit(form, action, { busy, controlOf, latest = false } = {}) {
  const own = form.querySelector("button.primary");
  const idle = own.textContent;
  let running = null;
  const controlFor = (name) => controlOf?.(name) ?? form.elements.namedItem(name);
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
    own.ariaDisabled = "true"; // `disabled` would drop the keyboard's focus
    if (busy) announce((own.textContent = busy));
    try {
      await action(signal, event.submitter);
    } catch (error) {
      if (form.isConnected && !signal.aborted) showRefusal(form, error, controlFor);
      if (!(error instanceof Refusal)) throw error;
    } finally {
      if (!signal.aborted) {
        running = own.ariaDisabled = null;
        own.textContent = idle;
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
    const found = controlOf(fault.field ?? "");
    const control = found instanceof RadioNodeList ? found[0] : found;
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

/** choices: [[value, text, class]]. The first has the focus. Resolves to the value chosen, or null on Escape.
 * Enter in a field takes the primary choice, and so never a dangerous one. */
export function ask(question, body, choices) {
  const dialog = h("dialog", { "aria-labelledby": "question" });
  return new Promise((resolve) => {
    function answer(value) {
      dialog.close();
      dialog.remove();
      resolve(value);
    }
    function onkeydown(press) {
      const usual = choices.find(([, , kind]) => kind === "primary");
      if (!usual || press.key !== "Enter" || press.isComposing || press.repeat || !press.target.matches("input")) return;
      press.preventDefault();
      answer(usual[0]);
    }
    fill(dialog, { onclose: () => answer(null), onkeydown },
      h("h2", { id: "question" }, question),
      body,
      h("div.actions", choices.map(([value, text, kind]) => button(text, () => answer(value), kind ? `button.${kind}` : "button"))));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** A button whose work may be refused, which is then said in a dialog. */
export const actingButton = (text, act, selector) =>
  button(text, () => act().catch((error) => ask("That could not be done", failure(worded(error)), [[null, "Close"]])), selector);

/** One that asks first. With `asksWhy`, `act` is given the reason. */
export function askingButton(text, { question, consequence, verb, kind = "danger", asksWhy }, act) {
  return actingButton(text, async () => {
    const reason = h("input", { maxlength: 2000 });
    const body = [h("p", consequence), asksWhy && field("why", "Reason", reason, "It goes into the model’s history.")];
    if (await ask(question, body, [[false, "Cancel"], [true, verb, kind]])) await act(reason.value);
  });
}
