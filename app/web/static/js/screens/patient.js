// The clinician's screen: a patient's values beside the answer.

import { call, get, getAll, modelPath } from "../api.js";
import { address, breakable, button, failure, fill, focusOn, h, shown, warning } from "../dom.js";
import { clearNotes, field, onSubmit } from "../forms.js";
import { PatientFields } from "../patient-fields.js";
import { exact, moment, title, withUnit } from "../wording.js";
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
  const reference = h("input", { name: "reference", maxlength: 200, spellcheck: "false" });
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
      h("p.hint", "Model ", h("a", { href: address("models", model) }, `${model.name}, version ${model.version}`),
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

  function show(reply) {
    kept.shown = reply;
    fields.annotate(reply.answer.warnings);
    fill(result, answerSheet(model, reply, (name) => fields.controls.get(name).focus()));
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

  onSubmit(form, assess, { busy: "Assessing…", controlOf: (name) => fields.controlOf(name) });
  if (kept.shown?.answer.model.version === model.version && kept.name === model.name) show(kept.shown);
  else kept.shown = null;
  return screen;
}

const invitation = () =>
  h("div.invitation",
    h("p", "Enter what you know, then choose ", h("strong", "Assess"), "."),
    h("p.hint", "You will get this patient’s risk, a rule, and what happened to past patients."));

/** The answer as the service lays it out, with what only a screen or paper needs. goTo: moves the focus to a column's field. */
function answerSheet(model, { patient, reference, answer, view, in_ledger: inLedger, time }, goTo) {
  const enter = button("Enter it", () => goTo(answer.worth_measuring), "button.link");
  const sheet = shown(view, { "worth-measuring": enter });
  for (const name of sheet.querySelectorAll("th, th strong, section > p, section > p strong")) {
    for (const node of [...name.childNodes]) if (node.data?.includes("_")) node.replaceWith(...node.data.split(/(\S{20,})/).flatMap(parted));
  }
  return h("article.sheet",
    h("p.printed.blank", "Patient’s name or number: ", reference && h("strong", reference)),
    sheet,
    printedValues(model, patient),
    h("div.actions",
      button("Print", () => print()),
      h("span.hint", `Model ${answer.model.name}, version ${answer.model.version}. Assessed ${moment(time)}.`,
        reference && (inLedger ? ` In the ledger as ${reference}.` : " This model keeps no ledger."))));
}

/** Only a long name may wrap inside itself, and a number never does. */
const parted = (text, at) => (at % 2 ? breakable(text) : text);

/** On paper this stands in for the form. */
function printedValues(model, patient) {
  const written = (value) => (typeof value === "number" ? exact(value) : value);
  return h("section.printed",
    h("h2", "Values entered"),
    h("dl.values", model.columns.filter(({ name }) => Object.hasOwn(patient, name)).map((column) => {
      const value = patient[column.name];
      // A typed text may have its unit already.
      return h("div", h("dt", title(column)), " ", h("dd", /[\d.]$/.test(value) ? withUnit(written(value), column) : value));
    })));
}
