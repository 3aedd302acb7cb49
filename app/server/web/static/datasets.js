// Where a table comes from: an uploaded file, or a built-in set.

import { call, fetched, json, Problem } from "./api.js";
import { attempt } from "./attempt.js";
import { stopWaiting } from "./jobs.js";
import { givenOptions, OF_A_COLUMN } from "./request.js";
import { change, EMPTY, pushState, setTransient, state, transient } from "./state.js";

const KEEP_UPLOAD_S = 86_400;

/** @returns {{value?: Dataset, error?: Problem}} */
export const currentDataset = () =>
  state.source?.id ? fetched(`datasets/${state.source.id}`) : {};

/** @param {File} file @param {Record<string, string>} reading @param {AbortSignal} [signal] @returns {Promise<Dataset & {id: string}>} */
export async function upload(file, reading, signal) {
  // A browser refuses to read a file that has changed since it was chosen.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(new Problem({ code: "file_changed" })));
  const body = new FormData();
  body.set("file", file);
  for (const [name, value] of Object.entries({ ...reading, ttl_s: KEEP_UPLOAD_S }))
    body.set(name, String(value));
  // Any question about a key comes now, so that a large file is not sent twice.
  await call("datasets?limit=1");
  return json("datasets", { method: "POST", body, signal });
}

/** @param {State["source"]} source @param {Partial<State>} [settings] */
export function chooseSource(source, settings) {
  stopWaiting();
  Object.assign(transient, {
    files: [],
    fault: null,
    cancelledIn: null,
    scoredFile: null,
    scoredReading: {},
    filter: "",
  });
  pushState({ ...EMPTY, source, ...settings });
}

/** @type {Map<string | undefined, File>} By a source's key. */
const chosen = new Map();

/** @param {File} file @returns {Source} */
function unread(file) {
  const key = String(Math.random());
  chosen.set(key, file);
  return { name: file.name, key, id: null, isFile: true, reading: {} };
}

/** @param {File} file */
export function chooseFile(file) {
  chooseSource(unread(file));
  read();
}

/** Read the state's file, as its options say. Settings are kept for the columns that are still there. */
export function read() {
  const { source } = state;
  const isCurrent = () => state.source?.key === source?.key;
  return attempt("data", async () => {
    const file = chosen.get(source?.key);
    if (!file || !source) throw new Problem({ code: "file_changed" });
    setTransient({ uploading: source.key });
    const reading = givenOptions(state.reading);
    const dataset = await upload(file, reading)
      .catch((error) => (isCurrent() ? Promise.reject(error) : null))
      .finally(() => transient.uploading === source.key && setTransient({ uploading: null }));
    if (!dataset || !isCurrent()) return;
    const names = new Set(dataset.columns.map(({ name }) => name));
    const settings = Object.entries(state.settings).filter(
      ([field, value]) => !OF_A_COLUMN.includes(field) || names.has(value),
    );
    stopWaiting();
    // The filter may be hidden, if few columns are left.
    transient.filter = "";
    change({
      source: { ...source, id: dataset.id, reading },
      settings: Object.fromEntries(settings),
      excluded: state.excluded.filter((name) => names.has(name)),
      types: state.types.filter(([name]) => names.has(name)),
      weights: state.weights.filter(([name]) => names.has(name)),
    });
  });
}

/** @param {(file: File) => void} use */
export function askForFile(use) {
  const picker = Object.assign(document.createElement("input"), { type: "file" });
  picker.addEventListener("change", () => picker.files?.[0] && use(picker.files[0]));
  picker.click();
}

/** The options and the settings stay only for a file of the same name. */
export function chooseFileAgain() {
  askForFile((file) => {
    if (file.name !== state.source?.name) return chooseFile(file);
    change({ source: unread(file) });
    read();
  });
}
