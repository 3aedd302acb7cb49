// Calls to the public API, with the key if it asks for one. Whatever fails becomes a Problem,
// whose message is fit to show.

import { byId } from "./dom.js";

/** The service's root is the parent of this file's folder, whatever prefix a proxy adds. */
export const urlOf = (path) => new URL(`../${path}`, import.meta.url).href;

export class Problem extends Error {
  /** `status` is 0 if nothing answered, and `field` is the request's field at fault. */
  constructor(message, status = 0, field = undefined) {
    super(message);
    Object.assign(this, { status, field });
  }
}

export async function call(path, options = {}) {
  for (;;) {
    const response = await send(path, options);
    if (response.ok) return response;
    if (response.status !== 401) throw await problemOf(response);
    if (!(await askForKey())) {
      throw new Problem("This service needs an API key. Try again, and enter one.", 401);
    }
  }
}

export async function get(path, signal) {
  return (await call(path, { signal })).json();
}

export function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body: JSON.stringify(body), signal });
}

async function send(path, options) {
  const key = currentKey();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  try {
    return await fetch(urlOf(path), { ...options, headers });
  } catch {
    options.signal?.throwIfAborted();
    throw new Problem("The service did not answer. Check that it is running, and try again.");
  }
}

async function problemOf(response) {
  const { status, headers } = response;
  if (headers.get("Content-Type") !== "application/problem+json") {
    return new Problem(`Something between this page and the service answered ${status}.`, status);
  }
  const { detail, errors } = await response.json();
  return new Problem(detail, status, errors[0]?.pointer.split("/")[1]);
}

const STORED_AS = "covey.key";

let asking = null;

export const currentKey = () => sessionStorage.getItem(STORED_AS);

/** Resolve to whether a key was given. Calls that are refused together share one question. */
function askForKey() {
  asking ??= ask().finally(() => (asking = null));
  return asking;
}

async function ask() {
  const dialog = byId("key-dialog");
  byId("key-refused").hidden = currentKey() === null;
  sessionStorage.removeItem(STORED_AS);
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const isGiven = dialog.returnValue === "use";
  if (isGiven) sessionStorage.setItem(STORED_AS, byId("key").value.trim());
  byId("key").value = "";
  return isGiven;
}
