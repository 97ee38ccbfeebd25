import { get, modelPath } from "../api.js";
import { h } from "../dom.js";
import { sheet } from "../evaluation/sheet.js";

export async function evaluationScreen({ name: id }) {
  const path = `jobs/${encodeURIComponent(id)}`;
  const [job, evaluation] = await Promise.all([get(path), get(`${path}/evaluation`)]);
  const model = await get(modelPath(job.model.name, job.model.version));
  return h("div", sheet(model, job, evaluation));
}
