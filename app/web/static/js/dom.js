// Building elements. Text only ever enters as text nodes and attribute values.

import { worded } from "./wording.js";

function build(element, parts) {
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false) continue;
    if (part instanceof Node || typeof part !== "object") element.append(part);
    else for (const [name, value] of Object.entries(part)) set(element, name, value);
  }
  return element;
}

function set(element, name, value) {
  if (typeof value === "function") element.addEventListener(name.slice(2), value);
  else if (value === true) element.setAttribute(name, "");
  else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, value);
}

function create(make, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  return build(make(tag), [{ class: classes.join(" ") || null }, parts]);
}

/** h("p.hint", {id: "x", onclick}, "text", child). False and null children are skipped. */
export const h = (selector, ...parts) => create((tag) => document.createElement(tag), selector, parts);

const svg = (selector, ...parts) =>
  create((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, parts);

export function fill(element, ...parts) {
  element.replaceChildren();
  return build(element, parts);
}

export const fromTemplate = (id) =>
  document.importNode(document.getElementById(id).content.firstElementChild, true);

export function focusOn(element, options) {
  element.tabIndex = -1;
  element.focus(options);
}

/** Tell screen readers of a change that does not move the focus. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

/** Each row starts with its heading. `figures` are the columns to set flush right. */
export function table(name, headings, rows, figures = []) {
  const kind = (column) => ({ class: figures.includes(column) && "figure" });
  const cell = (content, column) =>
    column ? h("td", kind(column), content) : h("th", { scope: "row" }, content);
  return h("div.scroll", { role: "region", "aria-label": name, tabindex: 0 },
    h("table",
      h("thead", h("tr", headings.map((text, column) => h("th", { scope: "col" }, kind(column), text)))),
      h("tbody", rows.map((row) => h("tr", row.map(cell))))));
}

/** A name such as `serum_creatinine_day_1`, which may wrap between its parts. */
export const breakable = (name) => name.split(/(?<=[_./])/).flatMap((part) => [part, h("wbr")]);

export const button = (text, onclick, selector = "button") => h(selector, { type: "button", onclick }, text);

export const warning = (...parts) => h("p.notice", h("span.unseen", "Warning: "), parts);

export const failure = (...parts) => h("p.notice.grave", h("span.unseen", "Error: "), parts);

export const warnings = (notices) => notices.map((notice) => warning(worded(notice)));

export const address = (place, { name, version }) => ["#", place, name, version].filter(Boolean).join("/");

export const linkButton = (text, href) => h("a.button", { href }, text);

/** The top of a screen that is about one version. opening: the words before its name. */
export function heading(opening, model, ...actions) {
  const isLive = model.version === model.live_version;
  const state = model.live_version && [" ", isLive ? h("span.badge.live", "Live") : h("span.badge", "Not live")];
  return h("div.heading",
    h("h1", opening, breakable(model.name), `, version ${model.version}`, state),
    h("div.actions", actions.length ? actions : linkButton("See the version", address("models", model))));
}

export function download(text, filename, type = "text/csv") {
  // Without the byte order mark, Excel would misread accents.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type }));
  h("a", { href, download: filename }).click();
  URL.revokeObjectURL(href);
}

/** A presentation that the service made. It comes as a tree, and never as markup.
 * tree: [tag, attributes, ...children]. slots: the page's own controls, by the name of their place. */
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
