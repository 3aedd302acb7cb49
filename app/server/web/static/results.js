// The results of clustering jobs, and which of them is on show.

import { fetched } from "./api.js";
import { state } from "./state.js";

// All but the values for each row, which come with the rows.
const FIELDS = [
  "method,n_samples,n_clusters,n_noise,cluster_ids,cluster_names,sizes,features,centroids",
  "structure,scores,candidates,levels,profiles,preparation,parameters,model",
].join();

/** @param {string} job */
export const resultPath = (job) => `jobs/${job}/result?fields=${FIELDS}`;

/** @returns {{shown?: Shown, error?: import("./api.js").Problem}} */
export function shownClustering() {
  const { run } = state;
  if (!run) return {};
  const [result, first] = [run.job, run.first].map((job) => fetched(resultPath(job)));
  if (!result.value || !first.value) return { error: result.error ?? first.error };
  return { shown: { run, result: result.value, first: first.value } };
}
