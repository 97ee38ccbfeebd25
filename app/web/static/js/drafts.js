// What was typed into a form, kept for this tab through a reload, a link and Back.
// This is the browser's storage: it is for settings and prose, and never for a patient's values.

const place = (key) => `draft ${key}`;

export const draftAt = (key) => JSON.parse(sessionStorage.getItem(place(key))) ?? undefined;

export const keepDraft = (key, draft) => sessionStorage.setItem(place(key), JSON.stringify(draft));

export const dropDraft = (key) => sessionStorage.removeItem(place(key));

/** Make a draft's edits again in a form or a fieldset, and keep each new one. Returns whether there was a draft. */
export function keepTyping(part, key) {
  const { elements } = part.form ?? part;
  const idOf = ({ id, type, name, value }) => id || (type === "checkbox" ? `${name}=${value}` : name);
  const heldIn = ({ type }) => (type === "checkbox" ? "checked" : "value");
  for (const [id, held] of Object.entries(draftAt(key) ?? {})) {
    const control = elements.namedItem(id) ?? [...elements].find((one) => idOf(one) === id);
    if (control) control[heldIn(control)] = held;
    control?.dispatchEvent?.(new Event("change")); // which may offer the next control
  }
  part.oninput = ({ target }) => keepDraft(key, { ...draftAt(key), [idOf(target)]: target[heldIn(target)] });
  return Boolean(draftAt(key));
}
