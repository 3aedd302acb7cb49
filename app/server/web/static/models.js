// Naming clusters, saving them as a model, and scoring new files with it.

import { send } from "./api.js";
import { upload } from "./datasets.js";
import { attempt, shownClustering, start, startClustering, submit } from "./jobs.js";
import { change, state } from "./state.js";

/** @param {NonNullable<State["model"]>} model @param {string} [route] */
export const modelPath = ({ name, version }, route = "") =>
  `models/${name}${route}?version=${version}`;

/** The same request gives the same clusters, so it is run again to be saved. @param {Run} run */
export const saveModel = (run) =>
  startClustering("save", { ...run.body, include: ["profiles"], save_as: state.modelName });

/** A later version's clusters take the numbers of the earlier one's, in the same order. @param {Pending} pending @param {Result} saved */
export async function showSaved({ job, body }, saved) {
  const before = shownClustering().shown?.result.cluster_ids ?? [];
  if (!state.run || !saved.model) return;
  const given = saved.cluster_ids
    .map((number, at) => [number, state.names[before[at]]])
    .filter(([, name]) => name);
  const { save_as: _name, ...asked } = body;
  const names = { ...saved.cluster_names, ...Object.fromEntries(given) };
  change({
    pending: null,
    run: { ...state.run, job, body: asked },
    model: saved.model,
    names,
    cluster: null,
  });
  await storeNames(Object.fromEntries(given));
}

/** @param {Record<string, string>} names */
export function storeNames(names) {
  const { model } = state;
  const entries = Object.entries(names).map(([number, name]) => [number, name.trim() || null]);
  if (!model || entries.length === 0) return;
  return attempt("model", () =>
    send("PATCH", modelPath(model), { cluster_names: Object.fromEntries(entries) }),
  );
}

/** @param {File} file */
export function scoreFile(file) {
  const { model } = state;
  if (!model) return;
  change({ scoring: null });
  start("score", async () => {
    const body = { dataset: (await upload(file, {})).id };
    const drift = await submit(modelPath(model, "/drift"), body);
    return { job: await submit(modelPath(model, "/predict"), body), drift, body, file: file.name };
  });
}
