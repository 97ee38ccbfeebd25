// A job as it runs, and a model's jobs.

import { call, get, getAll, getText, withQuery } from "../api.js";
import { address, breakable, download, failure, fill, h, linkButton, table, warning, warnings } from "../dom.js";
import { actingButton } from "../forms.js";
import { moment, percent, worded } from "../wording.js";

const WAIT_SECONDS = 0.5; // the reply comes at once when the job ends, so this only paces the bar
const RETRY_MILLISECONDS = 2000;
const WORK = { revise: ["Revising", "revision"], evaluate: ["Evaluating", "evaluation"], score: ["Scoring with", "scoring"] };
const TRAINING = ["Training", "training"];
const states = (doing, work) => ({
  queued: "Waiting for its turn.",
  running: `${doing}. You can leave this page: the work goes on.`,
  failed: `The ${work} failed.`,
  cancelled: `The ${work} was cancelled.`,
});

export const isActive = (job) => job.status === "queued" || job.status === "running";

export const stateOf = (job) => (job.status === "running" ? `running, ${percent(job.progress)}` : job.status);

const workOf = (job) => (WORK[job.kind] ?? TRAINING)[1];

const resultAddress = ({ id, kind, model }) =>
  (kind === "evaluate" ? `#/evaluation/${id}` : address("models", model));

const scoresButton = ({ id, model }, selector) =>
  actingButton("Download the scores", async () => download(await getText(`jobs/${id}/scores`), `${model.name}-scores.csv`), selector);

export async function jobScreen({ name: id, isCurrent }) {
  const path = `jobs/${encodeURIComponent(id)}`;
  let job = await get(path);
  const [doing, work] = WORK[job.kind] ?? TRAINING;
  const form = job.kind in WORK ? address(job.kind, job.model) : `#/train/${job.dataset_id}`;
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const done = h("strong");
  const state = h("p", { role: "status" });
  const problem = h("div", { role: "alert" });
  const cancel = actingButton("Cancel", () => call("DELETE", path));
  const again = linkButton("Back to the form", form);
  const onward = h("a.button.primary", "See the version");
  const isScoring = job.kind === "score";
  const scores = scoresButton(job, "button.primary");

  function show() {
    bar.value = job.progress;
    fill(done, percent(job.progress));
    const text = job.waiting_for ?? states(doing, work)[job.status] ?? "Done.";
    if (state.textContent !== text) state.textContent = text;
    fill(problem, job.error && failure(worded(job.error)), warnings(job.warnings));
    onward.hidden = job.status !== "succeeded" || isScoring;
    scores.hidden = job.status !== "succeeded" || !isScoring;
    onward.href = resultAddress(job);
    cancel.hidden = !isActive(job);
    again.hidden = isActive(job) || job.status === "succeeded";
  }

  async function follow() {
    while (isActive(job) && isCurrent()) {
      try {
        job = await get(`${path}?wait=${WAIT_SECONDS}`);
        show();
      } catch (error) {
        if (error.status >= 400 && error.status < 500) return fill(problem, failure(worded(error)));
        fill(problem, warning("The service is not answering. The job is safe, and this page keeps trying."));
        await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
      }
    }
    if (job.status === "succeeded" && !job.warnings.length && !isScoring && isCurrent()) location.replace(resultAddress(job));
  }

  show();
  follow();
  return h("div.panel.narrow",
    h("h1", `${doing} ${job.model.name}`),
    state,
    h("div.progress", bar, done),
    problem,
    h("div.actions", cancel, again, onward, scores,
      h("a", { href: `#/work/${job.model.name}` }, "All of this model’s scores and jobs")));
}

const PAGE = 50;
const HEADINGS = ["Started", "Job", "Version", "Table", "State", "Result"];

/** A model's jobs, so that a scored file or a failure can be found again. */
export async function jobsScreen({ name }) {
  const files = new Map((await getAll("datasets?limit=500")).map(({ id, filename }) => [id, filename]));
  const panel = h("div.panel");
  const rows = [];

  function resultOf(job) {
    if (job.status !== "succeeded") return job.error && worded(job.error);
    if (job.kind === "score" && !files.has(job.dataset_id)) return "Deleted with its table";
    if (job.kind === "score") return scoresButton(job);
    return h("a", { href: resultAddress(job) }, job.kind === "evaluate" ? "See the evaluation" : "See the version");
  }

  const row = (job) => [
    h("a", { href: `#/jobs/${job.id}` }, moment(job.created_at)),
    workOf(job),
    job.model.version,
    breakable(files.get(job.dataset_id) ?? "Deleted"),
    stateOf(job),
    resultOf(job),
  ];

  async function showFrom(cursor) {
    const page = await get(withQuery("jobs", { model: name, limit: PAGE, cursor }));
    rows.push(...page.items.map(row));
    fill(panel,
      rows.length ? table("Jobs", HEADINGS, rows) : h("p", "This model has no jobs."),
      page.next_cursor && h("div.actions", actingButton("Show older jobs", () => showFrom(page.next_cursor))));
  }

  await showFrom(null);
  return h("div",
    h("div.heading",
      h("h1", "Scores and jobs of ", breakable(name)),
      linkButton("See the model", `#/models/${name}`)),
    panel);
}
