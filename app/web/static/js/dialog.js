// A question that must be answered before the work goes on.

import { button, failure, fill, h } from "./dom.js";
import { field } from "./forms.js";
import { worded } from "./plain.js";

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

/** A button that asks first, and then acts. A refusal is shown in its turn. With `asksWhy`, `act` is given the reason. */
export function askingButton(text, { question, consequence, verb, kind = "danger", asksWhy }, act) {
  return button(text, async () => {
    const reason = h("input", { maxlength: 2000 });
    const body = [h("p", consequence), asksWhy && field("why", "Reason", reason, "It goes into the model’s history.")];
    if (!(await ask(question, body, [[false, "Cancel"], [true, verb, kind]]))) return;
    try {
      await act(reason.value);
    } catch (error) {
      await ask("That could not be done", failure(worded(error)), [[null, "Close"]]);
    }
  });
}
