// Who is using the page, and which screen its address asks for.

import { Refusal, get } from "./api.js";
import { failure, fill, focusOn, h } from "./dom.js";
import { worded } from "./plain.js";
import { cardScreen } from "./screens/card.js";
import { chartScreen } from "./screens/chart.js";
import { evaluateScreen } from "./screens/evaluate.js";
import { evaluationScreen } from "./screens/evaluation.js";
import { hookScreen } from "./screens/hook.js";
import { jobScreen } from "./screens/job.js";
import { jobsScreen } from "./screens/jobs.js";
import { keyScreen } from "./screens/key.js";
import { modelsScreen } from "./screens/models.js";
import { monitorScreen } from "./screens/monitor.js";
import { patientScreen } from "./screens/patient.js";
import { reportScreen } from "./screens/report.js";
import { reviseScreen } from "./screens/revise.js";
import { scoreScreen } from "./screens/score.js";
import { retrainScreen, trainScreen } from "./screens/train.js";
import { replaceScreen, uploadScreen } from "./screens/upload.js";

const main = document.querySelector("main");
const nav = document.querySelector("nav");
let isAdmin = false;
let visits = 0;
const memory = new Map(); // what each entry in the tab's history had on screen; a reload forgets it

// An address is #/place/name/version. It holds names of models, datasets and jobs, and no more.
// A screen is an async function that takes what `route` passes, and returns an element with an h1.
const PLACES = new Map([
  ["predict", { section: "predict", screen: patientScreen }],
  ["models", { section: "models", screen: (at) => (at.name ? cardScreen : modelsScreen)(at) }],
  ["chart", { section: "models", screen: chartScreen }],
  ["hook", { section: "models", screen: hookScreen }],
  ["monitor", { section: "models", screen: monitorScreen }],
  ["evaluate", { section: "models", screen: evaluateScreen }],
  ["evaluation", { section: "models", screen: evaluationScreen }],
  ["score", { section: "models", screen: scoreScreen }],
  ["work", { section: "models", screen: jobsScreen }],
  ["revise", { section: "models", screen: reviseScreen }],
  ["report", { section: "models", screen: reportScreen }],
  ["train", { section: "train", screen: (at) => (at.name ? trainScreen : uploadScreen)(at) }],
  ["replace", { section: "train", screen: replaceScreen }],
  ["retrain", { section: "train", screen: retrainScreen }],
  ["jobs", { section: "train", screen: jobScreen }],
]);

function show(screen) {
  fill(main, screen);
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · refclass`;
  scrollTo(0, 0);
  focusOn(heading, { preventScroll: true });
}

const deadEnd = (error, retry) =>
  h("div.panel.narrow",
    h("h1", "This cannot be shown"),
    failure(worded(error)),
    h("div.actions",
      h("button", { type: "button", onclick: retry }, "Try again"),
      h("a", { href: "#/models" }, "See the models")));

/** An object of the screen's own, which Back and Forward hand to it again. */
function keptHere() {
  if (!memory.has(history.state)) {
    history.replaceState(`${performance.timeOrigin}/${memory.size}`, "");
    memory.set(history.state, {});
  }
  return memory.get(history.state);
}

async function route() {
  const [place, name, version] = location.hash.split("/").slice(1);
  const { section, screen } = PLACES.get(place) ?? PLACES.get("predict");
  const visit = ++visits;
  const isCurrent = () => visit === visits;
  for (const link of nav.children) link.ariaCurrent = link.dataset.section === section ? "page" : null;
  document.querySelector("dialog")?.close();
  main.inert = true; // what is typed into the old screen now would be lost
  let next;
  try {
    if (section === "train" && !isAdmin) throw new Refusal({ detail: "Training needs an admin key." });
    next = await screen({ name, version, isAdmin, isCurrent, refresh: route, kept: keptHere() });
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
    onclick: () => location.reload(),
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
