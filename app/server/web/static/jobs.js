// Every analysis runs as a job, so that it can be watched, cancelled, and found again after a reload.

import { asProblem, call, fetched, json, Problem, send } from "./api.js";
import { announce } from "./dom.js";
import { clusterRequest, levelRequest } from "./request.js";
import { change, pushState, RESULT_DEFAULTS, setTransient, state, transient } from "./state.js";

const POLL_S = 0.25;
const RETRY_MS = 1000;
// All but the values for each row, which come with the rows.
const FIELDS = [
  "method,n_samples,n_clusters,n_noise,cluster_ids,cluster_names,sizes,features,centroids",
  "structure,scores,candidates,levels,profiles,preparation,parameters,model",
].join();

/** @param {string} job */
const resultPath = (job) => `jobs/${job}/result?fields=${FIELDS}`;

/** @returns {{shown?: Shown, error?: Problem}} */
export function shownClustering() {
  const { run } = state;
  if (!run) return {};
  const [result, first] = [run.job, run.first].map((job) => fetched(resultPath(job)));
  if (!result.value || !first.value) return { error: result.error ?? first.error };
  return { shown: { run, result: result.value, first: first.value } };
}

/**
 * Do something, and show a failure in its place, with the means to do it again.
 * @param {string} place @param {() => Promise<unknown>} act
 */
export async function attempt(place, act) {
  setTransient({ fault: null, statusText: "" });
  try {
    await act();
  } catch (error) {
    setTransient({ fault: { place, error: asProblem(error), again: () => attempt(place, act) } });
  }
}

/** @param {string} path @param {Fields} body @returns {Promise<string>} */
export const submit = async (path, body) =>
  (await send("POST", `${path}${path.includes("?") ? "&" : "?"}mode=async`, body)).id;

/** @param {Pending["purpose"]} purpose */
export const placeOf = (purpose) =>
  purpose === "save" || purpose === "score" ? "model" : "settings";

/** Start a job in place of any other. @param {Pending["purpose"]} purpose @param {() => Promise<Omit<Pending, "purpose">>} begin */
export function start(purpose, begin) {
  if (transient.isSubmitting) return;
  attempt(placeOf(purpose), async () => {
    const { source } = state;
    setTransient({ isSubmitting: true, progress: null });
    const started = await begin().finally(() => setTransient({ isSubmitting: false }));
    if (state.source !== source) return abandon({ purpose, ...started });
    abandon(state.pending);
    change({ pending: { purpose, ...started } });
  });
}

/** @param {Pending["purpose"]} purpose @param {Fields} body */
export function startClustering(purpose, body) {
  // A double click is one request.
  if (!state.pending?.isCancelling && JSON.stringify(state.pending?.body) === JSON.stringify(body))
    return;
  start(purpose, async () => ({ job: await submit("cluster", body), body }));
}

export const findClusters = () => startClustering("cluster", clusterRequest());

/** With no level, go back to the clustering that was found first. @param {Run} run @param {Level | null} level */
export function showLevel(run, level) {
  if (level) return startClustering("level", levelRequest(run, level));
  abandon(state.pending);
  pushState({
    ...RESULT_DEFAULTS,
    pending: null,
    run: { ...run, job: run.first, body: run.asked },
  });
}

export function cancel() {
  if (state.pending) change({ pending: { ...state.pending, isCancelling: true } });
}

/** Cancel jobs that nobody waits for any more. @param {Pending | null} pending */
export function abandon(pending) {
  for (const job of [pending?.job, pending?.drift]) {
    if (job) withRetries(() => call(`jobs/${job}/cancel`, { method: "POST" })).catch(asProblem);
  }
}

/** A job outlives a restart of the service, so the page waits for it. @template T @param {() => Promise<T>} ask @param {() => void} [whileAway] */
async function withRetries(ask, whileAway) {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (!asProblem(error).isRetryable || asProblem(error).status === 401) throw error;
      whileAway?.();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** @type {Set<string>} */
const followed = new Set();

/** Follow the state's pending job, unless that is being done. @param {(pending: Pending, result: Result) => Promise<void>} onSaved */
export function followPending(onSaved) {
  const { pending } = state;
  if (!pending || followed.has(pending.job)) return;
  followed.add(pending.job);
  follow(pending, onSaved)
    .catch((error) => {
      if (state.pending?.job !== pending.job) return;
      const again = () =>
        pending.purpose === "score"
          ? setTransient({ fault: null })
          : startClustering(pending.purpose, pending.body);
      transient.fault = { place: placeOf(pending.purpose), error: asProblem(error), again };
      change({ pending: null });
    })
    .finally(() => followed.delete(pending.job));
}

/** @param {Pending} pending @param {(pending: Pending, result: Result) => Promise<void>} onSaved */
async function follow(pending, onSaved) {
  const path = `jobs/${pending.job}`;
  const isWanted = () => state.pending?.job === pending.job;
  const ask = () =>
    isWanted() && state.pending?.isCancelling
      ? json(`${path}/cancel`, { method: "POST" })
      : json(`${path}?wait=${POLL_S}`);
  const whileAway = () =>
    setTransient({ progress: { fraction: 0, stage: "waiting for the service to come back" } });
  /** @type {Job} */
  let job;
  do {
    job = await withRetries(ask, whileAway);
    if (!isWanted()) return;
    setTransient({ progress: job.progress });
  } while (job.finished_at === null);

  if (job.error) throw new Problem(job.error);
  if (job.status === "cancelled") {
    abandon({ ...pending, job: "" });
    transient.statusText = "Cancelled.";
    change({ pending: null });
  } else if (pending.purpose === "save") {
    await onSaved(pending, await withRetries(() => json(resultPath(pending.job))));
  } else if (pending.drift) {
    change({
      pending: null,
      scoring: { file: pending.file ?? "", job: pending.job, drift: pending.drift },
    });
  } else {
    const first =
      pending.purpose === "level" && state.run
        ? state.run
        : { asked: pending.body, first: pending.job };
    pushState({
      ...RESULT_DEFAULTS,
      pending: null,
      run: { ...first, job: pending.job, body: pending.body },
    });
    announce("The clusters are ready.");
  }
}
