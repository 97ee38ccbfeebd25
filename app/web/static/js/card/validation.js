import { forest } from "../charts/forest.js";
import { h } from "../dom.js";
import { plain } from "../plain.js";

export function validation({ card }) {
  const { by, groups, in_time: inTime, notes } = card.validation;
  return h("section.panel",
    h("h2", inTime ? "How it holds up over time" : `How it holds up at another ${by}`),
    h("p.prose", notes.map(plain).join(" ")),
    forest(by, groups, { level: "The whole card", performance: card.performance }));
}
