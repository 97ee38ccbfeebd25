// Discover a service, call it and give feedback, as a record system would.
import { readFileSync } from "node:fs";
import { MedplumClient } from "@medplum/core";

const { url, key, id, call } = JSON.parse(readFileSync("given.json", "utf8"));
const medplum = new MedplumClient({ baseUrl: `${url}/`, accessToken: key, fetch });
const { services } = await medplum.getCdsServices();
const { cards } = await medplum.callCdsService(id, call);
const [{ uuid, suggestions }] = cards;
const feedback = [{
  card: uuid,
  outcome: "accepted",
  acceptedSuggestions: [{ id: suggestions[0].uuid }],
  outcomeTimestamp: new Date().toISOString(),
}];
const receipt = await medplum.post(`cds-services/${id}/feedback`, { feedback }, "application/json");
console.log(JSON.stringify({ services, cards, receipt }));
