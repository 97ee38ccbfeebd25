import { get, modelPath, withQuery } from "../api.js";
import { breakable, failure, fill, h } from "../dom.js";
import { field, options } from "../forms.js";
import { encounterForm, ledgerForm } from "../monitor/ledger.js";
import { outcomesForm } from "../monitor/outcomes.js";
import { shown } from "../shown.js";

const LENGTHS = [["day", "Day"], ["week", "Week"], ["month", "Month"]];

export async function monitorScreen({ name, version, refresh, kept }) {
  const view = () => get(withQuery(modelPath(name, version, "/monitor/view"), { period: kept.period }));
  const [model, found] = await Promise.all([get(modelPath(name, version)), view()]);
  const isOn = found.keep_days !== null;
  const isLive = model.version === model.live_version;
  const others = model.versions.filter((other) => other.version !== model.version).reverse();

  const choice = h("select", { onchange: showBy }, options(LENGTHS));
  choice.value = found.period;
  const problem = h("div.problem", { role: "alert" });
  const slots = {
    period: h("div.period", field("period", "Show by", choice), problem),
    revise: h("div.actions", h("a.button", { href: `#/revise/${model.name}/${model.version}` }, "Revise this version")),
  };
  const figures = h("div", shown(found.tree, slots));

  async function showBy() {
    const wanted = (kept.period = choice.value);
    fill(problem);
    const again = await view().catch((error) => void fill(problem, failure(error.message)));
    if (!again || wanted !== choice.value) return;
    const hadFocus = document.activeElement === choice;
    fill(figures, shown(again.tree, slots));
    if (hadFocus) choice.focus();
  }

  return h("div.monitor",
    h("div.heading",
      h("h1", "Monitor of ", breakable(model.name), `, version ${model.version} `,
        h(isLive ? "span.badge.live" : "span.badge", isLive ? "Live" : "Not live")),
      h("div.actions", h("a.button", { href: `#/models/${model.name}/${model.version}` }, "See the card"))),
    isOn && others.length > 0 && h("p.lead", "Each version is watched apart. See also ",
      others.map((other, index) => [index ? ", " : "", h("a", { href: `#/monitor/${model.name}/${other.version}` }, `version ${other.version}`)]), "."),
    figures,
    h("div.halves", isOn && [outcomesForm(isLive ? model : await get(modelPath(name)), kept, refresh), encounterForm(model, refresh)]),
    ledgerForm(model, found.keep_days, refresh));
}
