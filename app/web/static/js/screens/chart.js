// A version's points chart, to print.

import { get, modelPath } from "../api.js";
import { breakable, button, h } from "../dom.js";
import { shown } from "../shown.js";

export async function chartScreen({ name, version }) {
  const { model, tree } = await get(modelPath(name, version, "/chart/view"));
  return h("div.points-chart",
    h("div.heading",
      h("h1", "Points chart of ", breakable(model.name), `, version ${model.version}`),
      h("div.actions",
        h("a.button", { href: `#/models/${model.name}/${model.version}` }, "See the version"),
        button("Print", () => print(), "button.primary"))),
    h("div.panel", shown(tree)));
}
