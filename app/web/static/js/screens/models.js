import { get, getAll } from "../api.js";
import { breakable, fill, h, table } from "../dom.js";
import { KINDS, moment } from "../wording.js";
import { isActive, stateOf } from "./jobs.js";

const REFRESH_MILLISECONDS = 3000;

export async function modelsScreen({ isAdmin, isCurrent }) {
  const screen = h("div");
  let shown;

  async function refresh() {
    const found = await Promise.all([getAll("models"), isAdmin ? unfinishedTrainings() : []]);
    if (JSON.stringify(found) === shown) return;
    shown = JSON.stringify(found);
    const focused = screen.contains(document.activeElement) && document.activeElement.href;
    fill(screen, listing(...found, isAdmin));
    [...screen.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
  }

  async function keepFresh() {
    if (!isCurrent()) return;
    if (!document.hidden) await refresh().catch(() => {}); // the last list stays, until the service is back
    setTimeout(keepFresh, REFRESH_MILLISECONDS);
  }

  await refresh();
  setTimeout(keepFresh, REFRESH_MILLISECONDS);
  return screen;
}

function listing(models, jobs, isAdmin) {
  if (!models.length && !jobs.length) return noModels(isAdmin);
  return h("div",
    h("div.heading", h("h1", "Models"), isAdmin && h("a.button", { href: "#/train" }, "Train a model")),
    models.length > 0 && h("div.panel",
      table("Models", ["Model", "Kind", "Live version", "Trained", "Use"], models.map((model) => modelRow(model, isAdmin)))),
    jobs.length > 0 && h("section.panel",
      h("h2", "Recent trainings without a result"),
      table("Trainings", ["Model", "State", "Started"], jobs.map(jobRow))));
}

export const noModels = (isAdmin) =>
  h("div.panel.narrow",
    h("h1", "There is no model yet"),
    h("p", "A model learns from a table of past patients. For each new patient it then gives a risk, ",
      "a short rule that you can check by hand, and the past patients on which that rule holds."),
    isAdmin
      ? h("a.button.primary", { href: "#/train" }, "Train a model")
      : h("p", "Ask the team that runs this service to train one."));

async function unfinishedTrainings() {
  const { items } = await get("jobs?limit=20");
  return items.filter((job) => /train$|^revise$/.test(job.kind) && (isActive(job) || job.status === "failed"));
}

function modelRow({ name, live_version: live, versions }, isAdmin) {
  const { kind, created_at: trained } = versions.find(({ version }) => version === live);
  const newest = Math.max(...versions.map(({ version }) => version));
  return [
    h("a", { href: `#/models/${name}` }, breakable(name)),
    KINDS[kind],
    [live, newest > live && [" ", h("a.badge", { href: `#/models/${name}/${newest}` }, `${newest} is newer`)]],
    moment(trained),
    [h("a", { href: `#/predict/${name}` }, "Assess a patient", h("span.unseen", ` with ${name}`)),
      isAdmin && [" · ", h("a", { href: `#/work/${name}` }, "Scores and jobs", h("span.unseen", ` of ${name}`))]],
  ];
}

const jobRow = (job) => [
  h("a", { href: `#/jobs/${job.id}` }, job.model.name),
  stateOf(job),
  moment(job.created_at),
];
