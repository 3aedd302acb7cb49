// Every analysis runs as a job, so that it can be watched, cancelled, and found again after a reload.

import { asProblem, call, json, Problem, prefetch, send } from "./api.js";
import { attempt } from "./attempt.js";
import { resultPath } from "./results.js";
import { change, setTransient, state, transient } from "./state.js";

const POLL_S = 0.25;
const RETRY_MS = 1000;

/** The task that the page waits for, whether or not it is a job yet. */
export const currentTask = () => transient.starting?.task ?? state.pending;

/**
 * Start a task in place of any other.
 * @param {Task} task @param {(signal: AbortSignal) => Promise<Fields>} [prepare] Gives the body, if that takes an upload.
 */
export function start(task, prepare) {
  attempt(task.place, async () => {
    stopWaiting();
    const controller = new AbortController();
    const { signal } = controller;
    setTransient({ starting: { task, controller }, progress: null });
    try {
      const body = prepare ? await prepare(signal) : task.body;
      const drift = task.driftPath && (await submit(task.driftPath, body));
      const jobs = { job: await submit(task.path, body), drift };
      if (signal.aborted) cancelJobs(jobs.job, jobs.drift);
      else change({ pending: { ...task, ...jobs, body, isCancelling: false } });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      if (!signal.aborted) setTransient({ starting: null });
    }
  });
}

/** @param {string} path @param {Fields} body @returns {Promise<string>} */
const submit = async (path, body) =>
  (await send("POST", `${path}${path.includes("?") ? "&" : "?"}mode=async`, body)).id;

/** Cancel the current task at the user's word. A job is followed until it has stopped. */
export function cancel() {
  if (state.pending) change({ pending: { ...state.pending, isCancelling: true } });
  else if (transient.starting) showCancelled(transient.starting.task.place);
}

/** @param {Place} place */
function showCancelled(place) {
  transient.cancelledIn = place;
  stopWaiting();
}

/** Drop the current task, because its result is no longer wanted. */
export function stopWaiting() {
  transient.starting?.controller.abort();
  transient.starting = null;
  cancelJobs(state.pending?.job, state.pending?.drift);
  change({ pending: null });
}

/** @param {(string | undefined)[]} jobs */
function cancelJobs(...jobs) {
  for (const job of jobs) {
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

/** Follow the state's pending job, unless that is being done. @param {(pending: Pending) => void} onDone */
export function followPending(onDone) {
  const { pending } = state;
  if (!pending || followed.has(pending.job)) return;
  followed.add(pending.job);
  follow(pending, onDone)
    .catch((error) => {
      if (state.pending?.job !== pending.job) return;
      const again = () => start(pending);
      transient.fault = { place: pending.place, error: asProblem(error), again };
      change({ pending: null });
    })
    .finally(() => followed.delete(pending.job));
}

/** @param {Pending} pending @param {(pending: Pending) => void} onDone */
async function follow(pending, onDone) {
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
  if (job.status === "cancelled") return showCancelled(pending.place);
  if (pending.path === "cluster")
    await withRetries(() => prefetch(resultPath(pending.job)), whileAway);
  if (isWanted()) onDone(pending);
}
