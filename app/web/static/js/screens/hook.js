// How a FHIR record fills a model's columns, and the card that follows.

import { Refusal, call, get, getIfAny, modelPath, remove } from "../api.js";
import { announce, button, failure, fill, focusOn, h, heading, table, warning, warnings } from "../dom.js";
import { draftAt, dropDraft, keepDraft } from "../drafts.js";
import { askingButton, field, onSubmit, submission } from "../forms.js";
import { columnSource } from "../hook-sources.js";

export async function hookScreen(model, { refresh }) {
  const path = modelPath(model.name, model.version, "/hook");
  const isLive = model.version === model.live_version;
  let misfit = null;
  const saved = await getIfAny(path).catch((error) => {
    if (error.code !== "hook_mismatch") throw error;
    misfit = error;
    return null;
  });
  const draftKey = `hook/${model.name}/${model.version}`;
  const kept = draftAt(draftKey);
  // A draft was begun from one state of the hook, and may only replace that one.
  let readAs = kept ? kept.etag : saved?.etag;
  const start = kept?.hook ?? (misfit ? await get(modelPath(model.name, null, "/hook")) : saved);
  const written = new Map(Object.entries(start?.columns ?? {}));

  const title = h("input", { name: "title", required: true, maxlength: 60, value: start?.title });
  const onlyAbove = h("input", { type: "checkbox", checked: start?.only_above_threshold });
  const plainSearches = h("input", { type: "checkbox", checked: start?.plain_searches });
  const sources = model.columns.map((column, at) => columnSource(column, `source-${at}`, written.get(column.name)));
  const draft = () => ({
    title: title.value,
    only_above_threshold: onlyAbove.checked,
    plain_searches: plainSearches.checked,
    columns: Object.fromEntries(sources.map(({ name: key, read }) => [key, read()]).filter(([, source]) => source)),
  });
  // A column's name may hold a dot, so the longest name that fits is the one at fault.
  const controlOf = (place) => sources
    .filter((source) => `${place}.`.startsWith(`columns.${source.name}.`))
    .sort((one, other) => other.name.length - one.name.length)[0]?.control;

  const trial = preview(modelPath(model.name, model.version, "/hook/preview"), () => (form.reportValidity() ? draft() : null));
  const edited = () => {
    keepDraft(draftKey, { etag: readAs, hook: draft() });
    trial.withdraw();
  };
  const startAgain = (news) => async () => {
    dropDraft(draftKey);
    await refresh();
    announce(news);
  };
  const discard = (text) => button(text, startAgain("The saved hook is shown."), "button.link");
  const form = h("form.panel", { oninput: edited },
    h("h2", "The hook"),
    kept && warning("These are changes that you have not saved. ", discard("Discard them")),
    misfit && warning(`The live hook does not fit this version. ${misfit.errors.map(({ message }) => message).join(" ")}`),
    h("div.halves",
      field("hook-title", "Title", title, "What clinicians call this risk. It opens the card."),
      h("div",
        h("label.choice", onlyAbove, h("span", "Give a card only at or above the alert threshold")),
        h("label.choice", plainSearches, h("span", "Ask only for plain searches, as Oracle Health needs")))),
    sources.map(({ element }) => element),
    submission("Save the hook",
      saved && isLive && askingButton("Remove the hook", {
        question: `Remove the hook of ${model.name}?`,
        consequence: "Record systems that call this model will get errors, and clinicians no cards.",
        verb: "Remove it",
      }, async () => {
        await remove(modelPath(model.name, null, "/hook"), { "If-Match": saved.etag });
        await startAgain("The hook is removed.")();
      })));
  onSubmit(form, async () => {
    try {
      await call("PUT", path, draft(), undefined, readAs ? { "If-Match": readAs } : { "If-None-Match": "*" });
    } catch (error) {
      if (error.code !== "hook_changed") throw error;
      return showConflict(await getIfAny(path));
    }
    await startAgain("The hook is saved.")();
  }, { controlOf });

  function showConflict(theirs) {
    const problem = form.querySelector(".problem");
    const overwrite = () => {
      readAs = theirs?.etag;
      form.requestSubmit();
    };
    fill(problem,
      failure(`Someone else has ${theirs ? "changed" : "removed"} the hook since you began. Yours is not saved.`),
      theirs && table("Where the two hooks differ", ["Part", "Theirs", "Yours"], differences(theirs, draft())),
      h("div.actions", button("Save mine in its place", overwrite), discard("Discard mine, and show theirs")));
    problem.scrollIntoView({ block: "center" });
  }

  return h("div.hook",
    heading("Record systems: ", model),
    h("p.lead", "A hook says how a FHIR record fills each column. A record system then shows the risk as a card when a patient’s record is opened."),
    saved && connection(saved, isLive),
    form,
    trial.element);
}

/** The form gives a source's parts in its own order, so they are sorted. */
function differences(...hooks) {
  const written = (value) => (typeof value !== "object" || value === null ? String(value ?? "nothing")
    : Array.isArray(value) ? value.map(written).join(", ")
      : Object.entries(value).sort().map(([name, part]) => [name, written(part)]).filter(([, part]) => part)
        .map((pair) => pair.join(": ")).join("; "));
  const parts = hooks.map((hook) => new Map([
    ["Title", hook.title], ["Only alerts", hook.only_above_threshold], ["Plain searches", hook.plain_searches], ...Object.entries(hook.columns),
  ]));
  const names = new Set(parts.flatMap((part) => [...part.keys()]));
  return [...names].map((name) => [name, ...parts.map((part) => written(part.get(name)))]).filter(([, one, other]) => one !== other);
}

function connection(hook, isLive) {
  const unfilled = hook.warnings.filter(({ code }) => code === "unfilled_column");
  const discovery = h("code", new URL("cds-services", location.href).href);
  return h("section.panel",
    h("h2", isLive ? "The hook is set" : "The hook takes effect when this version goes live"),
    unfilled.length > 0 && warning(`These are always missing: ${unfilled.map(({ feature }) => feature).join(", ")}.`),
    warnings(hook.warnings.filter((notice) => !unfilled.includes(notice))),
    h("p", "CDS Hooks discovery is at ", discovery, ", and this service’s id is ", h("code", hook.model.name), "."),
    h("details",
      h("summary", "What a record system is asked to send"),
      table("Table of prefetch templates", ["Key", "Query"],
        Object.entries(hook.prefetch).map(([key, query]) => [h("code", key), h("code", query)]))));
}

/** draft: returns the hook, or null if its form is not filled in. `withdraw` takes away a card that it has outdated. */
function preview(path, draft) {
  let edits = 0;
  function withdraw() {
    edits++;
    if (result.querySelector(".cds-card")) fill(result, h("p.hint", { role: "status" }, "The hook or the record has changed. Show the card again."));
  }
  const file = h("input", { type: "file", accept: ".json,application/json,application/fhir+json", required: true });
  const result = h("div");
  const form = h("form.panel", { oninput: withdraw },
    h("h2", "Try it on a record"),
    field("hook-record", "Record", file, "One patient’s FHIR R4 Bundle, as JSON. It is not stored, and the hook need not be saved first."),
    submission("Show the card"),
    result);
  onSubmit(form, async () => {
    fill(result);
    const hook = draft();
    if (!hook) return;
    const asked = edits;
    const found = await call("POST", path, { hook, record: await bundleIn(file.files[0]) });
    if (asked !== edits) return;
    fill(result, card(found));
    focusOn(result.querySelector("h3"));
  }, { busy: "Reading the record…" });
  return { element: form, withdraw };
}

async function bundleIn(file) {
  const record = await file.text().then(JSON.parse).catch(() => null);
  if (record?.resourceType === "Bundle") return record;
  throw new Refusal({ detail: "This file is not a FHIR Bundle in JSON. If it has changed since you chose it, choose it again." });
}

const card = ({ card: { summary, indicator, source }, shown: isShown, blocks }) =>
  h(`section.cds-card.${indicator}`,
    h("h3", summary),
    !isShown && warning("A record system would get no card: the hook asks for cards only above the threshold."),
    blocks.map(block),
    h("p.hint", source.label));

function block({ kind, text, header, rows, numbers }, at) {
  if (kind === "heading") return h("h4", text);
  if (kind === "caution") return warning(text);
  if (kind !== "table") return h("p", text);
  return table(`Table of ${header[0]}s, part ${at}`, header, rows, numbers);
}
