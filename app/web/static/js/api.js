// The service's API. Paths are relative, so the page also works under a proxy's prefix.

let key = null; // held nowhere else, so that it goes with the tab

export function useKey(secret) {
  key = secret;
}

/** A problem document, or a failure to get one. */
export class Refusal extends Error {
  constructor({ detail, code, status = 0, errors = [], parts = [] }) {
    super(detail);
    Object.assign(this, { code, status, errors, parts });
  }
}

async function send(method, path, body, signal, extraHeaders) {
  const headers = { ...extraHeaders };
  if (key) headers.Authorization = `Bearer ${key}`;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const reply = await fetch(path, { method, headers, body, signal }).catch(() => {
    const detail = "The service did not answer. Check the connection, then try again.";
    throw new Refusal({ code: "unreachable", detail });
  });
  if (reply.ok) return reply;
  if (reply.headers.get("Content-Type")?.includes("problem+json")) throw new Refusal(await reply.json());
  const detail = `The request failed with status ${reply.status}, on its way to the service.`;
  throw new Refusal({ code: "no_problem_document", status: reply.status, detail });
}

export const call = async (method, path, body, signal, headers) =>
  (await send(method, path, body, signal, headers)).json();

export const get = (path) => call("GET", path);

/** Null where there is no such thing, as with a part that an older version lacks. */
export const getIfAny = (path) => get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

export const remove = (path, headers) => send("DELETE", path, null, null, headers);

export const getText = async (path) => (await send("GET", path)).text();

export async function getAll(path) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(withQuery(path, { cursor }));
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

export function withQuery(path, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return query ? `${path}${path.includes("?") ? "&" : "?"}${query}` : path;
}

export const modelPath = (name, version, part = "") =>
  withQuery(`models/${encodeURIComponent(name)}${part}`, { version });
