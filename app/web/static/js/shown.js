// A presentation that the service made, as elements. It comes as a tree, and never as markup.

import { fill, h, svg } from "./dom.js";
import { worded } from "./plain.js";

/** tree: [tag, attributes, ...children]. slots: the page's own controls, by the name of their place. */
export function shown(tree, slots = {}) {
  function build(node, inPicture) {
    if (!Array.isArray(node)) return typeof node === "string" ? node : worded(node);
    const [tag, attributes, ...children] = node;
    if ("data-slot" in attributes) return slots[attributes["data-slot"]];
    const drawn = inPicture || tag === "svg";
    return fill((drawn ? svg : h)(tag), attributes, children.map((child) => build(child, drawn)));
  }
  return build(tree, false);
}
