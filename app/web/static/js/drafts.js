// What was typed into a form, kept for this tab through a reload, a link and Back.
// This is the browser's storage: it is for settings and prose, and never for a patient's values.

const place = (key) => `draft ${key}`;

export const draftAt = (key) => JSON.parse(sessionStorage.getItem(place(key))) ?? undefined;

export const keepDraft = (key, draft) => sessionStorage.setItem(place(key), JSON.stringify(draft));

export const dropDraft = (key) => sessionStorage.removeItem(place(key));

/** Fill the form's named controls from its draft, and keep each edit. Returns whether there was a draft. */
export function keepTyping(form, key) {
  const controls = () => [...form.elements].filter(({ name, type }) => name && !["file", "password", "submit"].includes(type));
  const isTick = ({ type }) => type === "checkbox" || type === "radio";
  const idOf = (control) => (isTick(control) ? `${control.name}=${control.value}` : control.name);
  const heldIn = (control) => (isTick(control) ? "checked" : "value");
  const draft = draftAt(key);
  for (const control of draft ? controls() : []) {
    if (Object.hasOwn(draft, idOf(control))) control[heldIn(control)] = draft[idOf(control)];
  }
  form.addEventListener("input", () =>
    keepDraft(key, Object.fromEntries(controls().map((control) => [idOf(control), control[heldIn(control)]]))));
  return Boolean(draft);
}
