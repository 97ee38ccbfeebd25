// Who is using the page, and which screen its address asks for.

import { Refusal, get, modelPath, useKey } from "./api.js";
import { button, failure, fill, focusOn, fromTemplate, h } from "./dom.js";
import { onSubmit } from "./forms.js";
import { cardScreen, chartScreen, evaluationScreen } from "./screens/card.js";
import { evaluateScreen, scoreScreen } from "./screens/evaluate.js";
import { hookScreen } from "./screens/hook.js";
import { jobScreen, jobsScreen } from "./screens/jobs.js";
import { modelsScreen } from "./screens/models.js";
import { monitorScreen } from "./screens/monitor.js";
import { patientScreen } from "./screens/patient.js";
import { reportScreen } from "./screens/report.js";
import { reviseScreen } from "./screens/revise.js";
import { retrainScreen, trainScreen } from "./screens/train.js";
import { replaceScreen, uploadScreen } from "./screens/upload.js";
import { worded } from "./wording.js";

const main = document.querySelector("main");
const nav = document.querySelector("nav");
let isAdmin = false;
let visits = 0;
const memory = new Map(); // what each entry in the tab's history had on screen; a reload forgets it

/** A screen that is about one version is given its description first. */
const ofVersion = (screen) => async (at) => screen(await get(modelPath(at.name, at.version)), at);

// An address is #/place/name/version. It holds names of models, datasets and jobs, and no more.
// A screen is an async function that takes what `route` passes, and returns an element with an h1.
const SECTIONS = {
  predict: { predict: patientScreen },
  models: {
    models: (at) => (at.name ? ofVersion(cardScreen) : modelsScreen)(at),
    chart: chartScreen,
    hook: ofVersion(hookScreen),
    monitor: ofVersion(monitorScreen),
    evaluate: ofVersion(evaluateScreen),
    evaluation: evaluationScreen,
    score: ofVersion(scoreScreen),
    work: jobsScreen,
    revise: ofVersion(reviseScreen),
    report: ofVersion(reportScreen),
  },
  train: {
    train: (at) => (at.name ? trainScreen : uploadScreen)(at),
    replace: replaceScreen,
    retrain: ofVersion(retrainScreen),
    jobs: jobScreen,
  },
};
const UNKNOWN = { errors: [{ field: "key", message: "The service does not know this key. Check it, and try again." }] };

function keyScreen(onKnown) {
  const form = fromTemplate("key-screen");
  onSubmit(form, async () => {
    const secret = form.elements.key.value.trim();
    if (/[^ -~]/.test(secret)) throw new Refusal(UNKNOWN); // keys are ASCII, and a header could not carry this
    useKey(secret);
    onKnown(await get("whoami").catch((error) => Promise.reject(error.status === 401 ? new Refusal(UNKNOWN) : error)));
  });
  return form;
}

function show(screen) {
  fill(main, screen);
  const first = main.querySelector("h1");
  document.title = `${first.textContent} · refclass`;
  scrollTo(0, 0);
  focusOn(first, { preventScroll: true });
}

const deadEnd = (error, retry) =>
  h("div.panel.narrow",
    h("h1", "This cannot be shown"),
    failure(worded(error)),
    h("div.actions", button("Try again", retry), h("a", { href: "#/models" }, "See the models")));

/** The name of this entry in the tab's history, which a reload keeps, and an object of its screen's own. */
function here() {
  if (!history.state) history.replaceState(`${performance.timeOrigin}/${visits}`, "");
  if (!memory.has(history.state)) memory.set(history.state, {});
  return { entry: history.state, kept: memory.get(history.state) };
}

async function route() {
  const [place, name, version] = location.hash.split("/").slice(1);
  const section = Object.keys(SECTIONS).find((one) => Object.hasOwn(SECTIONS[one], place));
  const screen = section ? SECTIONS[section][place] : patientScreen;
  const visit = ++visits;
  const isCurrent = () => visit === visits;
  for (const link of nav.children) link.ariaCurrent = link.dataset.section === (section ?? "predict") ? "page" : null;
  document.querySelector("dialog")?.close();
  main.inert = true; // what is typed into the old screen now would be lost
  let next;
  try {
    if (section === "train" && !isAdmin) throw new Refusal({ detail: "Training needs an admin key." });
    next = await screen({ name, version, isAdmin, isCurrent, refresh: route, ...here() });
  } catch (error) {
    if (!(error instanceof Refusal)) reportError(error);
    next = deadEnd(error, route);
  }
  if (!isCurrent()) return;
  main.inert = false;
  show(next);
}

function begin(caller) {
  isAdmin = caller.role === "admin";
  nav.hidden = false;
  nav.querySelector("[data-section=train]").hidden = !isAdmin;
  fill(document.getElementById("sign-out"), `Sign out ${caller.name}`, {
    onclick() {
      sessionStorage.clear(); // the next person at this desk has no use for these drafts
      location.reload();
    },
  }).hidden = caller.name === null;
  addEventListener("hashchange", route);
  nav.addEventListener("click", (click) => {
    if (click.target.hash !== location.hash) return;
    click.preventDefault();
    route();
  });
  route();
}

// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

if ("needsKey" in document.body.dataset) show(keyScreen(begin));
else get("whoami").then(begin, (error) => show(deadEnd(error, () => location.reload())));
