// The results of clustering jobs, the saved model, and which of them is on show.

import { fetched } from "./api.js";
import { state } from "./state.js";

// All but the values for each row, which come with the rows.
const FIELDS = [
  "method,n_samples,n_clusters,n_noise,cluster_ids,cluster_names,sizes,features,centroids",
  "structure,verdict,scores,levels,profiles,preparation,parameters,model,firmness,rules,breakdowns",
].join();

/** @param {string} job */
export const resultPath = (job) => `jobs/${job}/result?fields=${FIELDS}`;

/** @param {ModelReference} model @param {string} [route] */
export const modelPath = ({ name, version }, route = "") =>
  `models/${name}${route}?version=${version}`;

/** @returns {{value?: Model, error?: import("./api.js").Problem}} */
export const currentModel = () => (state.model ? fetched(modelPath(state.model)) : {});

/** A model may have none. @returns {Rules | undefined} */
export const rulesOfModel = () =>
  state.model ? fetched(modelPath(state.model, "/rules")).value : undefined;

/** @returns {{shown?: Shown, error?: import("./api.js").Problem}} */
export function shownClustering() {
  const { run } = state;
  if (!run) return {};
  const [result, first] = [run.job, run.first].map((job) => fetched(resultPath(job)));
  if (!result.value || !first.value) return { error: result.error ?? first.error };
  if (run.edited === undefined) return { shown: { run, result: result.value, first: first.value } };
  const { value: model, error } = currentModel();
  return model
    ? { shown: { run, result: asEdited(result.value, model), first: first.value } }
    : { error };
}

/** @type {{key: string, result: Result} | undefined} */
let latest;

/** What the fit measured does not hold for other clusters. @param {Result} fit @param {Model} model */
function asEdited(fit, model) {
  const rules = rulesOfModel();
  const key = JSON.stringify([state.model, model.created_at, Boolean(rules)]);
  if (latest?.key !== key) {
    const { cluster_ids, sizes, centroids, profiles } = model;
    const count = `${cluster_ids.length} cluster${cluster_ids.length === 1 ? "" : "s"}`;
    const result = {
      ...fit,
      n_clusters: cluster_ids.length,
      cluster_ids,
      sizes: sizes ?? [],
      centroids: centroids ?? [],
      profiles: profiles ?? [],
      rules,
      verdict: { headline: `${count}, as you have edited them`, sentences: [] },
      scores: {},
      firmness: undefined,
      breakdowns: undefined,
      warnings: [],
    };
    latest = { key, result };
  }
  return latest.result;
}
