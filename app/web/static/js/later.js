import { Refusal } from "./api.js";
import { failure, fill, h } from "./dom.js";
import { worded } from "./plain.js";

/** A part of a screen that waits for a request of its own, and fails alone. */
export function later(request, draw) {
  const place = h("div", { "aria-busy": "true" }, h("p.hint", "Loading…"));
  request
    .then((reply) => fill(place, draw(reply)))
    .catch((error) => {
      if (!(error instanceof Refusal)) reportError(error);
      fill(place, failure(worded(error)));
    })
    .finally(() => place.removeAttribute("aria-busy"));
  return place;
}
