import { call, get, getText } from "../api.js";
import { download, failure, fill, h, warning } from "../dom.js";
import { percent } from "../format.js";
import { worded } from "../plain.js";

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

export const workOf = (job) => (WORK[job.kind] ?? TRAINING)[1];

export const resultAddress = ({ id, kind, model }) =>
  (kind === "evaluate" ? `#/evaluation/${id}` : `#/models/${model.name}/${model.version}`);

export const saveScores = async ({ id, model }) => download(await getText(`jobs/${id}/scores`), `${model.name}-scores.csv`);

export async function jobScreen({ name: id, isCurrent }) {
  const path = `jobs/${encodeURIComponent(id)}`;
  let job = await get(path);
  const [doing, work] = WORK[job.kind] ?? TRAINING;
  const form = job.kind in WORK ? `#/${job.kind}/${job.model.name}/${job.model.version}` : `#/train/${job.dataset_id}`;
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const done = h("strong");
  const state = h("p", { role: "status" });
  const problem = h("div", { role: "alert" });
  const complain = (error) => fill(problem, failure(worded(error)));
  const cancel = h("button", { type: "button", onclick: () => call("DELETE", path).catch(complain) }, "Cancel");
  const again = h("a.button", { href: form }, "Back to the form");
  const onward = h("a.button.primary", "See the version");
  const isScoring = job.kind === "score";
  const scores = h("button.primary", { type: "button", onclick: () => saveScores(job).catch(complain) }, "Download the scores");

  function show() {
    bar.value = job.progress;
    fill(done, percent(job.progress));
    const text = job.waiting_for ?? states(doing, work)[job.status] ?? "Done.";
    if (state.textContent !== text) state.textContent = text;
    fill(problem, job.error && failure(worded(job.error)), job.warnings.map((notice) => warning(worded(notice))));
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
        if (error.status >= 400 && error.status < 500) return complain(error);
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
