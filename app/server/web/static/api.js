// Calls to the public API, with the key if it asks for one. Whatever fails becomes a Problem.

import { askForKey, currentKey } from "./key.js";
import { setTransient } from "./state.js";

/** The service's root is the parent of this file's folder, whatever prefix a proxy adds. @param {string} path */
export const urlOf = (path) => new URL(`../${path}`, import.meta.url).href;

export class Problem extends Error {
  /**
   * The status is 0 if nothing answered.
   * @param {Partial<ProblemBody>} body @param {string} [path] That of the call.
   */
  constructor({ status = 0, code = "", detail = "", errors = [], cause, column, remedy }, path) {
    super(detail);
    this.status = status;
    this.code = code;
    this.field = errors[0]?.pointer.split("/")[1];
    this.statement = cause ?? detail;
    this.column = column;
    this.remedy = remedy;
    this.resource = this.field === "dataset" ? "datasets" : path?.split("/")[0];
  }

  /** What went wrong, as far as the page's words and remedies differ. */
  get kind() {
    const { status, code, message, resource } = this;
    if (code === "file_changed") return "file_changed";
    if (status === 0) return "no_answer";
    if (status === 401) return "no_key";
    if (status === 413) return "file_too_large";
    if (!message) return "proxy";
    if (status === 403) return "forbidden";
    if (status === 404 && resource === "models") return "model_gone";
    if (status === 404) return resource === "datasets" ? "file_gone" : "result_gone";
    if (status === 504) return "too_slow";
    if (this.isRetryable || status === 500) return "unwell";
    return this.remedy?.header === false ? "no_rows" : "refused";
  }

  /** Whether the same call may well succeed later. */
  get isRetryable() {
    return [0, 401, 408, 502, 503].includes(this.status) && this.code !== "file_changed";
  }
}

/** A fault in the page's own code is not the service's. @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/** @param {string} path @param {RequestInit} [options] @returns {Promise<Blob>} */
export async function call(path, options = {}, mayAskForKey = true) {
  for (;;) {
    const key = currentKey();
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const [response, content] = await fetch(urlOf(path), { ...options, headers })
      .then(async (answer) => /** @type {const} */ ([answer, await answer.blob()]))
      .catch(() => Promise.reject(new Problem({})));
    if (response.ok) return content;
    if (response.status === 401 && mayAskForKey && (await askForKey())) continue;
    const isCoveys = content.type === "application/problem+json";
    const body = isCoveys ? JSON.parse(await content.text()) : { status: response.status };
    throw new Problem(body, path);
  }
}

/** @param {Parameters<typeof call>} request */
export const json = async (...request) => JSON.parse(await (await call(...request)).text());

/** @param {string} method @param {string} path @param {object} body */
export const send = (method, path, body) =>
  json(path, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

const MOST_KEPT = 32;

/** @type {Map<string, {value?: any, error?: Problem}>} */
const answers = new Map();

/**
 * Return what is known so far of an answer. The page is drawn again when it comes.
 * @param {string} path @param {(path: string) => Promise<unknown>} [read]
 */
export function fetched(path, read = json) {
  const known = answers.get(path) ?? {};
  if (!answers.delete(path)) {
    read(path)
      .then(
        (value) => answers.set(path, { value }),
        (error) => answers.set(path, { error: asProblem(error) }),
      )
      .then(() => setTransient());
  }
  // A map keeps its order, so the first is the one that was wanted longest ago.
  answers.set(path, known);
  while (answers.size > MOST_KEPT) answers.delete([...answers.keys()][0]);
  return known;
}

/** Get an answer before a view wants it, or again if it may have changed. @param {string} path @param {(path: string) => Promise<unknown>} [read] */
export async function prefetch(path, read = json) {
  const value = await read(path);
  // An equal answer must not rebuild a view under the user's hands.
  if (JSON.stringify(value) !== JSON.stringify(answers.get(path)?.value))
    answers.set(path, { value });
}

export function fetchFailedAgain() {
  for (const [path, { error }] of answers) if (error) answers.delete(path);
  setTransient();
}
