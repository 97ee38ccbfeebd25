// A model's versions, and making one live.

import { call, modelPath } from "../api.js";
import { announce, failure, fill, h, table } from "../dom.js";
import { moment } from "../format.js";
import { KINDS } from "../wording.js";

export function versions(model, isAdmin, refresh) {
  const problem = h("div", { role: "alert" });

  async function makeLive(version) {
    const question = `Make version ${version} of ${model.name} live? It will answer every request from now on.`;
    if (!confirm(question)) return;
    try {
      await call("PUT", modelPath(model.name, null, "/live"), { version });
    } catch (error) {
      return fill(problem, failure(error.message));
    }
    history.replaceState(null, "", `#/models/${model.name}/${version}`);
    await refresh();
    announce(`Version ${version} is live.`);
  }

  function state(version) {
    if (version === model.live_version) return h("span.badge.live", "Live");
    if (!isAdmin) return "Not live";
    const verb = version > model.live_version ? "Promote" : "Roll back to";
    return h("button", { type: "button", onclick: () => makeLive(version) }, `${verb} version ${version}`);
  }

  const newestFirst = [...model.versions].sort((one, other) => other.version - one.version);
  return h("section.panel",
    h("h2", "Versions"),
    table("Table of versions", ["Version", "State", "Kind", "Trained"], newestFirst.map(({ version, kind, created_at }) => [
      version === model.version
        ? `${version} (shown)`
        : h("a", { href: `#/models/${model.name}/${version}` }, `Version ${version}`),
      state(version),
      KINDS[kind] ?? kind,
      moment(created_at),
    ])),
    problem);
}
