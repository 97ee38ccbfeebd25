import { h } from "../dom.js";

export const estimate = (figure, show) =>
  figure
    ? [h("strong", show(figure.estimate)), " ", h("span.hint", `${show(figure.low)} to ${show(figure.high)}`)]
    : h("span.hint", "not available");
