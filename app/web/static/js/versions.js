// A model's versions and history: making a version live, and deleting it.

import { call, modelPath, remove, withQuery } from "./api.js";
import { address, announce, h, table } from "./dom.js";
import { askingButton } from "./forms.js";
import { KINDS, moment, plural } from "./wording.js";

const RECENT = 8;

export function versions(model, isAdmin, refresh) {
  const cardOf = (version) => address("models", { name: model.name, version });

  async function goTo(place, news) {
    history.replaceState(null, "", place);
    await refresh();
    announce(news);
  }

  function state(version) {
    if (version === model.live_version) return h("span.badge.live", "Live");
    if (!isAdmin) return "Not live";
    return askingButton(`${version > model.live_version ? "Promote" : "Roll back to"} version ${version}`, {
      question: `Make version ${version} of ${model.name} live?`,
      consequence: "It will answer every request from now on.",
      verb: "Make it live",
      kind: "primary",
      asksWhy: true,
    }, async (reason) => {
      await call("PUT", modelPath(model.name, null, "/live"), { version, reason });
      await goTo(cardOf(version), `Version ${version} is live.`);
    });
  }

  /** With no version, the whole model. */
  function deletion(label, version, consequence, next) {
    const what = version ? `version ${version} of ${model.name}` : model.name;
    const verb = `Delete the ${version ? "version" : "model"}`;
    return askingButton(label, { question: `Delete ${what}?`, consequence, verb, asksWhy: true }, async (reason) => {
      await remove(withQuery(modelPath(model.name, version), { reason }));
      await goTo(next, `Deleted ${what}.`);
    });
  }

  const deleteVersion = (version) =>
    version !== model.live_version && deletion(["Delete", h("span.unseen", ` version ${version}`)], version,
      "It goes for good, with the training rows that it holds.", cardOf(version !== model.version && model.version));

  const newestFirst = model.versions.toSorted((one, other) => other.version - one.version);
  const headings = ["Version", "State", "Kind", "Made", ...(isAdmin ? [h("span.unseen", "Delete")] : [])];
  return h("section.panel",
    h("h2", "Versions"),
    table("Table of versions", headings, newestFirst.map(({ version, kind, created_at }) => [
      version === model.version ? `${version} (shown)` : h("a", { href: cardOf(version) }, `Version ${version}`),
      state(version),
      KINDS[kind],
      moment(created_at),
      ...(isAdmin ? [deleteVersion(version)] : []),
    ]), [4]),
    isAdmin && h("div.actions", deletion("Delete this model", null,
      `That removes its ${plural(model.versions.length, "version")} for good. Software that asks this model will get errors.`, "#/models")));
}

const eventTable = (name, events) =>
  table(name, ["When", "What", "Who", "Why"], events.map((event) =>
    [moment(event.at), event.text, event.by ?? h("span.hint", "not recorded"), event.reason]));

export const modelHistory = (events) =>
  h("section.panel.history",
    h("h2", "History"),
    eventTable("Table of events", events.slice(0, RECENT)),
    events.length > RECENT && h("details", h("summary", "Earlier events"), eventTable("Earlier events", events.slice(RECENT))));
