// Saving clusters as a model, naming them and its versions, and scoring new files with it.

import { asProblem, call, fetched, json, prefetch, send } from "./api.js";
import { attempt } from "./attempt.js";
import { startClustering } from "./clustering.js";
import { chooseSource, upload } from "./datasets.js";
import { start } from "./jobs.js";
import { givenOptions, partsFor } from "./request.js";
import { modelPath, resultPath, shownClustering } from "./results.js";
import { change, setTransient, state, transient } from "./state.js";

export const LIVE = "production";
export const MODELS = "models?limit=1000";
const TYPING_PAUSE_MS = 500;

/** The first screen lists the models without asking a newcomer for a key. @param {string} path */
export const withoutAsking = (path) => json(path, {}, false);

/** Other callers may have named, edited or saved in the meantime. */
export function refreshModels() {
  const { model, source } = state;
  if (!model && source) return;
  prefetch(model ? modelPath(model) : MODELS, withoutAsking).then(() => setTransient(), asProblem);
}

/** @param {ModelSummary} summary */
export function openModel({ name, version, aliases }) {
  chooseSource(null, { model: { name, version: aliases[LIVE] ?? version } });
  refreshModels();
}

/** Under a name that is in use, first show how the live version labels the rows. @param {Run} run */
export function offerToSave(run) {
  const name = state.modelName;
  attempt("save", async () => {
    /** @type {Model | null} */
    const live = await json(`models/${name}`).catch((error) =>
      asProblem(error).status === 404 ? null : Promise.reject(error),
    );
    if (!live) return saveModel(run, name);
    const model = { name, version: live.version };
    change({ replacing: { model, job: null } });
    const body = { dataset: run.asked.dataset };
    if (live.kind === "cluster")
      start({ purpose: "compare", place: "save", path: modelPath(model, "/predict"), body });
  });
}

/** @param {Pending} pending */
export function showComparison({ job }) {
  change({ pending: null, replacing: state.replacing && { ...state.replacing, job } });
}

/** The same request gives the same clusters, so it is run again to be saved. @param {Run} run @param {string} name */
export function saveModel(run, name) {
  const body = { ...run.body, include: partsFor(run.body), save_as: name, refit: "fresh" };
  startClustering({ purpose: "save", place: "save", path: "cluster", body });
}

/** A later version's clusters take the numbers of the earlier one's, in the same order. @param {Pending} pending */
export function showSaved({ job, body }) {
  const before = shownClustering().shown?.result.cluster_ids ?? [];
  /** @type {Result} */
  const saved = fetched(resultPath(job)).value;
  if (!state.run || !saved.model) return;
  const names = saved.cluster_ids.map((number, at) => [number, state.names[before[at]]]);
  const { save_as: _name, ...asked } = body;
  change({
    pending: null,
    run: { ...state.run, job, body: asked },
    model: saved.model,
    names: Object.fromEntries(names.filter(([, name]) => name)),
    cluster: null,
    replacing: null,
  });
  refreshModels();
  storeNames();
}

/** @type {ReturnType<typeof setTimeout> | undefined} */
let pause;

/** @param {number} cluster @param {string} name */
export function typeName(cluster, name) {
  change({ names: { ...state.names, [cluster]: name } });
  clearTimeout(pause);
  pause = setTimeout(storeNames, TYPING_PAUSE_MS);
}

let [sending, nSending] = [Promise.resolve(), 0];

export const isSendingNames = () => nSending > 0;

/** One at a time, so that an earlier answer cannot replace a later one. */
export function sendNames() {
  nSending += 1;
  sending = sending.then(sendTypedNames, sendTypedNames).finally(() => {
    nSending -= 1;
    setTransient();
  });
  return sending;
}

/** The other names are left alone, since another caller may have changed them. */
async function sendTypedNames() {
  const { model, names } = state;
  clearTimeout(pause);
  if (!model || Object.keys(names).length === 0) return;
  const given = Object.entries(names).map(([cluster, name]) => [cluster, name.trim() || null]);
  const named = await send("PATCH", modelPath(model), { cluster_names: Object.fromEntries(given) });
  await prefetch(modelPath(model), async () => named);
  // A space at the end of a name may be followed by a word.
  const isStored = (/** @type {string} */ cluster, /** @type {string} */ name) =>
    name === (named.cluster_names[cluster] ?? "");
  const left = Object.entries(state.names).filter(([cluster, name]) => !isStored(cluster, name));
  if (state.model === model) change({ names: Object.fromEntries(left) });
}

export function storeNames() {
  if (state.model && Object.keys(state.names).length > 0) attempt("names", sendNames);
}

/** @param {ModelReference} model @param {boolean} isLive */
export function markAsLive({ name, version }, isLive) {
  const path = `models/${name}/aliases/${LIVE}`;
  attempt("alias", async () => {
    await sendNames();
    await (isLive ? send("PUT", path, { version }) : call(path, { method: "DELETE" }));
    refreshModels();
  });
}

/** @param {File} file */
export function scoreFile(file) {
  const { model, run } = state;
  if (!model) return;
  if (transient.scoredFile && transient.scoredFile !== file) transient.scoredReading = {};
  // The model applies the fit's options itself, but a file with an unclear mark would not get there.
  const decimal = run?.choices.reading.decimal ?? "";
  const reading = givenOptions({ decimal, ...givenOptions(transient.scoredReading) });
  transient.scoredFile = file;
  const [path, driftPath] = [modelPath(model, "/predict"), modelPath(model, "/drift")];
  change({ scoring: null });
  start(
    { purpose: "score", place: "score", path, driftPath, body: {}, file: file.name },
    async (signal) => {
      setTransient({ progress: { fraction: 0, stage: `uploading ${file.name}` } });
      return { dataset: (await upload(file, reading, signal)).id };
    },
  );
}

/** @param {Pending & {purpose: "score"}} pending */
export function showScoring({ file, body, job, drift }) {
  change({
    pending: null,
    scoring: { file, dataset: String(body.dataset), job, drift: String(drift) },
  });
}
