import { Refusal, get, useKey } from "../api.js";
import { fromTemplate } from "../dom.js";
import { onSubmit } from "../forms.js";

const UNKNOWN = new Refusal({
  errors: [{ field: "key", message: "The service does not know this key. Check it, and try again." }],
});

export function keyScreen(onKnown) {
  const form = fromTemplate("key-screen");
  onSubmit(form, async () => {
    const secret = form.elements.key.value.trim();
    if (/[^ -~]/.test(secret)) throw UNKNOWN; // keys are ASCII, and a header could not carry this
    useKey(secret);
    onKnown(await get("whoami").catch((error) => Promise.reject(error.status === 401 ? UNKNOWN : error)));
  });
  return form;
}
