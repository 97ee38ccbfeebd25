// The clinician's screen: a patient's values beside the answer.

import { call, get, getAll, modelPath } from "../api.js";
import { answerSheet } from "../answer/sheet.js";
import { PatientFields } from "../answer/fields.js";
import { failure, fill, focusOn, h, warning } from "../dom.js";
import { clearNotes, field, onSubmit } from "../forms.js";
import { noModels } from "./models.js";

/** kept: {name, typed, shown}, which brings the patient and the answer back with the Back button. */
export async function patientScreen({ name, version, isAdmin, kept }) {
  const names = (await getAll("models")).map((model) => model.name);
  name ||= names.includes(kept.name) ? kept.name : null;
  if (!name && !names.length) return noModels(isAdmin);
  if (!name && names.length > 1) return chooseModel(names);
  return assessment(await get(modelPath(name || names[0], version)), { followsLive: !version, names, kept });
}

/** With several models none is assumed: they may predict quite different things. */
const chooseModel = (names) =>
  h("div.panel.narrow",
    h("h1", "Assess a patient"),
    h("p", "Which model should answer?"),
    h("ul.menu", names.map((name) => h("li", h("a", { href: `#/predict/${name}` }, name)))));

function assessment(model, context, isPromoted = false) {
  const { kept } = context;
  const fields = new PatientFields(model, kept.name === model.name ? kept.typed : null);
  const result = h("div.result", invitation());
  const reference = h("input", { maxlength: 200, spellcheck: "false" });
  const form = h("form.panel.patient", { autocomplete: "off", novalidate: true, oninput: change, onreset: clear },
    h("h2", "This patient"),
    field("reference", "Reference (optional)", reference,
      "The visit’s number, by which its outcome can be linked. Without one, you are trying values out and nothing is counted."),
    h("p.hint", "Leave empty what is not known. Ranges are those seen in training."),
    fields.element,
    h("div.problem", { role: "alert" }),
    h("div.actions.pinned", h("button.primary", "Assess"), h("button", { type: "reset" }, "Clear")));
  const screen = h("div",
    h("div.heading.unprinted",
      h("h1", "Assess a patient"),
      h("p.hint", "Model ", h("a", { href: `#/models/${model.name}/${model.version}` }, `${model.name}, version ${model.version}`),
        context.names.length > 1 && [" · ", h("a", { href: "#/predict" }, "Use another model")])),
    isPromoted && warning(`Version ${model.version} has just gone live. Check the values, then assess again.`),
    model.version !== model.live_version && warning(`Version ${model.version} is not the live one. It is here to be tried.`),
    model.card.warnings.some(({ code }) => code === "outcome_leak") &&
      failure("This model may have been told the answer in training. Read its card before you rely on it."),
    h("div.assessment", form, result));
  let edits = 0; // a reply counts only if there was no edit while it was on its way

  function withdraw(replacement) {
    edits++;
    kept.shown = null;
    fill(result, replacement);
  }

  function change() {
    Object.assign(kept, { name: model.name, typed: fields.typed() });
    if (kept.shown || result.ariaBusy) withdraw(h("div.invitation", { role: "status" }, "The values have changed. Assess again."));
  }

  function clear() {
    kept.typed = null;
    clearNotes(form);
    withdraw(invitation());
  }

  function show(shown) {
    kept.shown = shown;
    fields.annotate(shown.answer.warnings);
    fill(result, answerSheet(model, shown, (name) => fields.controls.get(name).focus()));
  }

  async function assess() {
    Object.assign(kept, { name: model.name, typed: fields.typed() });
    withdraw(invitation());
    fields.refuseDoubtful();
    const [patient, asked] = [fields.read(), edits];
    const isWanted = () => asked === edits && screen.isConnected;
    result.ariaBusy = "true";
    try {
      const live = context.followsLive ? await get(modelPath(model.name)) : model;
      if (!isWanted()) return;
      if (live.version !== model.version) {
        const next = assessment(live, context, true);
        screen.replaceWith(next);
        return focusOn(next.querySelector("h1"));
      }
      const given = { patient, reference: reference.value.trim() || null };
      const reply = await call("POST", "predict/sheet", { model: model.name, version: model.version, ...given });
      if (!isWanted()) return;
      reference.value = ""; // so that neither a what-if nor the next patient is recorded under it
      show({ ...given, ...reply, time: Date.now() });
      focusOn(result.querySelector("h2"), { preventScroll: true });
      result.scrollIntoView();
    } catch (error) {
      if (isWanted()) throw error;
    } finally {
      result.ariaBusy = null;
    }
  }

  onSubmit(form, assess, {
    busy: "Assessing…",
    controlOf: (name) => (name === "reference" ? reference : fields.controlOf(name)),
  });
  if (kept.shown?.answer.model.version === model.version && kept.name === model.name) show(kept.shown);
  else kept.shown = null;
  return screen;
}

const invitation = () =>
  h("div.invitation",
    h("p", "Enter what you know, then choose ", h("strong", "Assess"), "."),
    h("p.hint", "You will get this patient’s risk, a rule, and what happened to past patients."));
