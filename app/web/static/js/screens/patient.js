// The clinician's screen: a patient's values beside the answer.

import { call, get, getAll, modelPath } from "../api.js";
import { answerSheet } from "../answer/sheet.js";
import { PatientFields } from "../answer/fields.js";
import { leaksOf } from "../card/warnings.js";
import { failure, fill, focusOn, h, warning } from "../dom.js";
import { clearNotes, onSubmit } from "../forms.js";
import { event } from "../wording.js";
import { noModels } from "./models.js";

export async function patientScreen({ name, version, isAdmin }) {
  const names = (await getAll("models")).map((model) => model.name);
  if (!name && !names.length) return noModels(isAdmin);
  if (!name && names.length > 1) return chooseModel(names);
  return assessment(await get(modelPath(name || names[0], version)), { followsLive: !version, names });
}

/** With several models none is assumed: they may predict quite different things. */
const chooseModel = (names) =>
  h("div.panel.narrow",
    h("h1", "Assess a patient"),
    h("p", "Which model should answer?"),
    h("ul.menu", names.map((name) => h("li", h("a", { href: `#/predict/${name}` }, name)))));

function assessment(model, context, carried = null) {
  const fields = new PatientFields(model, carried);
  const result = h("div.result", invitation(model));
  const stale = warning("The values have changed since this answer. Assess again.");
  const form = h("form.panel.patient", { autocomplete: "off", novalidate: true, onreset: reset },
    h("h2", "This patient"),
    h("p.hint", "Leave empty what is not known. Ranges are those seen in training."),
    fields.element,
    h("div.problem", { role: "alert" }),
    h("div.actions.pinned", h("button.primary", "Assess"), h("button", { type: "reset" }, "Clear")));
  const screen = h("div",
    h("div.heading.unprinted",
      h("h1", "Assess a patient"),
      h("p.hint", "Model ", h("a", { href: `#/models/${model.name}/${model.version}` }, `${model.name}, version ${model.version}`),
        context.names.length > 1 && [" · ", h("a", { href: "#/predict" }, "Use another model")])),
    carried && warning(`Version ${model.version} has just gone live. Check the values, then assess again.`),
    model.version !== model.live_version && warning(`Version ${model.version} is not the live one. It is here to be tried.`),
    leaksOf(model).length > 0 &&
      failure("This model may have been told the answer in training. Read its card before you rely on it."),
    h("div.assessment", form, result));
  let answered = null; // the values that the answer on show is for

  function reset() {
    answered = null;
    clearNotes(form);
    fill(result, invitation(model));
  }

  function markIfStale() {
    if (answered === null || answered === JSON.stringify(fields.read())) stale.remove();
    else if (!stale.isConnected) result.prepend(stale);
  }

  async function assess() {
    reset();
    fields.refuseDoubtful();
    const patient = fields.read();
    const live = context.followsLive ? await get(modelPath(model.name)) : model;
    if (live.version !== model.version) {
      const next = assessment(live, context, fields);
      screen.replaceWith(next);
      return focusOn(next.querySelector("h1"));
    }
    const question = { model: model.name, version: model.version, patient };
    const answer = await call("POST", "predict", question);
    if (!screen.isConnected) return;
    fields.annotate(answer.warnings);
    fill(result, answerSheet(model, patient, answer, () => call("POST", "predict/picture", question)));
    answered = JSON.stringify(patient);
    markIfStale();
    focusOn(result.querySelector("h2"), { preventScroll: true });
    result.scrollIntoView();
  }

  form.addEventListener("input", markIfStale);
  onSubmit(form, assess, {
    busy: "Assessing…",
    controlOf: (name) => fields.controlOf(name),
    reword: (message, code, control) => fields.reword(message, code, control),
  });
  return screen;
}

const invitation = (model) =>
  h("div.invitation",
    h("p", "Enter what you know, then choose ", h("strong", "Assess"), "."),
    h("p.hint",
      `You will get this patient’s risk that ${event(model)}, and the rule behind the prediction, `,
      `learned from ${model.kind === "personalized" ? "comparable " : ""}past patients.`));
