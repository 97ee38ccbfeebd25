// A model's jobs, so that a scored file or a failure can be found again.

import { get, getAll, withQuery } from "../api.js";
import { breakable, button, failure, fill, h, table } from "../dom.js";
import { moment } from "../format.js";
import { worded } from "../plain.js";
import { resultAddress, saveScores, stateOf, workOf } from "./job.js";

const PAGE = 50;
const HEADINGS = ["Started", "Job", "Version", "Table", "State", "Result"];

export async function jobsScreen({ name }) {
  const files = new Map((await getAll("datasets?limit=500")).map(({ id, filename }) => [id, filename]));
  const list = h("div");
  const problem = h("div", { role: "alert" });
  const complain = (error) => fill(problem, failure(worded(error)));
  const rows = [];

  function resultOf(job) {
    if (job.status !== "succeeded") return job.error && worded(job.error);
    if (job.kind === "score" && !files.has(job.dataset_id)) return "Deleted with its table";
    if (job.kind === "score") return button("Download the scores", () => saveScores(job).catch(complain));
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
    fill(list,
      rows.length ? table("Jobs", HEADINGS, rows) : h("p", "This model has no jobs."),
      page.next_cursor && h("div.actions", button("Show older jobs", () => showFrom(page.next_cursor).catch(complain))));
  }

  await showFrom(null);
  return h("div",
    h("div.heading",
      h("h1", "Scores and jobs of ", breakable(name)),
      h("a.button", { href: `#/models/${name}` }, "See the model")),
    h("div.panel", problem, list));
}
