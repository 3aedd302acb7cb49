// Naming clusters, saving them as a model, and scoring new files with it.

import { fetched, send } from "./api.js";
import { attempt } from "./attempt.js";
import { startClustering } from "./clustering.js";
import { upload } from "./datasets.js";
import { start } from "./jobs.js";
import { resultPath, shownClustering } from "./results.js";
import { change, setTransient, state } from "./state.js";

// These options say what a cell means. The others describe the layout of one file.
const SHARED_READING = ["na_values", "decimal"];

/** @param {NonNullable<State["model"]>} model @param {string} [route] */
const modelPath = ({ name, version }, route = "") => `models/${name}${route}?version=${version}`;

/** The same request gives the same clusters, so it is run again to be saved. @param {Run} run */
export function saveModel(run) {
  const body = { ...run.body, include: ["profiles"], save_as: state.modelName };
  startClustering({ purpose: "save", place: "save", path: "cluster", body });
}

/** A later version's clusters take the numbers of the earlier one's, in the same order. @param {Pending} pending */
export function showSaved({ job, body }) {
  const before = shownClustering().shown?.result.cluster_ids ?? [];
  /** @type {Result} */
  const saved = fetched(resultPath(job)).value;
  if (!state.run || !saved.model) return;
  const given = Object.fromEntries(
    saved.cluster_ids
      .map((number, at) => [number, state.names[before[at]]])
      .filter(([, name]) => name),
  );
  const { save_as: _name, ...asked } = body;
  change({
    pending: null,
    run: { ...state.run, job, body: asked },
    model: saved.model,
    names: { ...saved.cluster_names, ...given },
    cluster: null,
  });
  storeNames(Object.keys(given));
}

/**
 * Send these clusters' names and any that failed before, but no others, which another caller may have changed.
 * @param {string[]} changed
 */
export function storeNames(changed) {
  const { model } = state;
  const clusters = [...changed, ...state.unsavedNames];
  if (!model || clusters.length === 0) return;
  attempt("names", async () => {
    const names = clusters.map((cluster) => [cluster, state.names[cluster]?.trim() || null]);
    /** @param {string[]} failed */
    function record(failed) {
      const others = state.unsavedNames.filter((each) => !clusters.includes(each));
      if (state.model === model) change({ unsavedNames: [...new Set([...others, ...failed])] });
    }
    try {
      await send("PATCH", modelPath(model), { cluster_names: Object.fromEntries(names) });
      record([]);
    } catch (error) {
      record(clusters);
      throw error;
    }
  });
}

/** @param {File} file */
export function scoreFile(file) {
  const { model, run } = state;
  if (!model) return;
  const fitted = Object.entries(run?.choices.reading ?? {});
  const reading = Object.fromEntries(fitted.filter(([name]) => SHARED_READING.includes(name)));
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
