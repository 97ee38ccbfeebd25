// Some rows beside the rest, as a pair of bars in each bin.

import { h } from "../dom.js";
import { percent } from "../format.js";

export function pairedBars({ measure, axis, bins, group, group_label: groupLabel, rest, rest_label: restLabel }) {
  const longest = Math.max(...group, ...rest) || 1;
  const figure = (share) => (share === null ? "too few" : share > 0 && share < 0.005 ? "<1%" : percent(share));
  const bar = (kind, label, share) =>
    h("div", h(`span.bar.${kind}`, { "--share": (share ?? 0) / longest }), h("span.unseen", `${label}: `), figure(share));
  const shown = bins.map((_, index) => index).filter((index) => group[index] !== 0 || rest[index] !== 0);
  return h("figure.pairs",
    h("figcaption", h("strong", measure), axis && ` · ${axis}`),
    h("ul.legend", h("li", h("span.bar.group"), groupLabel), h("li", h("span.bar.rest"), restLabel)),
    h("dl", shown.map((index) => [
      h("dt", bins[index]),
      h("dd", bar("group", groupLabel, group[index]), bar("rest", restLabel, rest[index])),
    ])));
}
