// Who did what to a model, when and why.

import { h, table } from "../dom.js";
import { moment } from "../format.js";

const RECENT = 8;

function deed({ action, version, from_version: earlier }) {
  if (action === "described") return "Statement changed";
  if (action === "promoted") return `Version ${version} made live${earlier ? `, in place of ${earlier}` : ""}`;
  return `Version ${version} ${action}${earlier ? ` from ${earlier}` : ""}`;
}

const eventTable = (name, events) =>
  table(name, ["When", "What", "Who", "Why"], events.map((event) =>
    [moment(event.at), deed(event), event.by ?? h("span.hint", "not recorded"), event.reason]));

export const modelHistory = (events) =>
  h("section.panel.history",
    h("h2", "History"),
    eventTable("Table of events", events.slice(0, RECENT)),
    events.length > RECENT && h("details", h("summary", "Earlier events"), eventTable("Earlier events", events.slice(RECENT))));
