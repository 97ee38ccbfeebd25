// Print the faults that each of two validators finds in each resource.
import { readFileSync } from "node:fs";
import { indexStructureDefinitionBundle, validateResource } from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { Fhir } from "fhir";

for (const part of ["types", "resources"]) {
  indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${part}.json`));
}
const fhir = new Fhir();

function byMedplum(resource) {
  try {
    return validateResource(resource);
  } catch (error) {
    return error.outcome.issue;
  }
}

const byFhir = (resource) =>
  fhir.validate(resource, { errorOnUnexpected: true }).messages.filter(({ severity }) => severity !== "info");

const resources = JSON.parse(readFileSync("given.json", "utf8"));
console.log(JSON.stringify(resources.map((one) => ({ medplum: byMedplum(one), fhir: byFhir(one) }))));
