// A user's program. It knows the service only through the generated types.
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { paths } from "./refclass.js";

const client = createClient<paths>({
  baseUrl: process.env.REFCLASS_URL,
  headers: { Authorization: `Bearer ${process.env.REFCLASS_API_KEY}` },
});

function must<T>(reply: { data?: T; error?: { detail: string } }): T {
  if (reply.data === undefined) throw new Error(reply.error?.detail);
  return reply.data;
}

const dataset = must(
  await client.POST("/datasets", {
    body: { file: readFileSync("cohort.csv", "utf8") },
    bodySerializer(body) {
      const form = new FormData();
      form.set("file", new Blob([body.file]), "cohort.csv");
      return form;
    },
  }),
);

const name = "from-typescript";
let job = must(
  await client.POST("/train", {
    body: { name, dataset_id: dataset.id, target: "outcome", positive_label: "sick" },
  }),
);
while (job.status === "queued" || job.status === "running") {
  const params = { path: { id: job.id }, query: { wait: 30 } };
  job = must(await client.GET("/jobs/{id}", { params }));
}
if (job.status !== "succeeded") throw new Error(job.error?.message);

const patient = JSON.parse(readFileSync("patient.json", "utf8"));
const answer = must(await client.POST("/predict", { body: { model: name, patient } }));
answer.reference_class?.expected_error.high satisfies number | undefined;
// @ts-expect-error: the types are exact, so a misspelt field does not compile.
answer.rule.treshold;

const { error } = await client.POST("/predict", { body: { model: "absent", patient } });
const { card } = must(await client.GET("/models/{name}", { params: { path: { name } } }));
console.log(JSON.stringify({ answer, rows: card.performance.rows, code: error?.code }));
