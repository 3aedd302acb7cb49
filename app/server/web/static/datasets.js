// Where a table comes from: an uploaded file, or a built-in set.

import { call, fetched, json, Problem } from "./api.js";
import { attempt } from "./attempt.js";
import { stopWaiting } from "./jobs.js";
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
    file: null,
    files: [],
    fault: null,
    cancelledIn: null,
    filter: "",
    isUploading: false,
  });
  pushState({ ...EMPTY, source, ...settings });
}

/** @param {File} file @returns {Source} */
const unread = ({ name }) => ({ name, id: null, isFile: true, reading: {} });

/** @param {File} file */
export function chooseFile(file) {
  chooseSource(unread(file));
  read(file);
}

/** Read the state's file, as its options say. Settings are kept for the columns that are still there. */
export function read(file = transient.file) {
  const { source } = state;
  return attempt("data", async () => {
    if (!file || file.name !== source?.name) throw new Problem({ code: "file_changed" });
    setTransient({ file, isUploading: true });
    const reading = Object.fromEntries(Object.entries(state.reading).filter(([, value]) => value));
    const { id, columns } = await upload(file, reading).finally(() =>
      setTransient({ isUploading: false }),
    );
    if (state.source !== source) return;
    const names = new Set(columns.map(({ name }) => name));
    const { labels_true: classes = "", ...settings } = state.settings;
    stopWaiting();
    // The filter may be hidden, if few columns are left.
    transient.filter = "";
    change({
      source: { ...source, id, reading },
      settings: { ...settings, labels_true: names.has(classes) ? classes : "" },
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

export function chooseFileAgain() {
  askForFile((file) => {
    change({ source: unread(file) });
    read(file);
  });
}
