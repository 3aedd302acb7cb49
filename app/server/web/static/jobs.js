// Every analysis runs as a job, so that it can be watched, cancelled, and drawn many times over.

import { call, get, post } from "./api.js";
import { button, fill, make, problemNote } from "./dom.js";

/** Run the request with its progress shown in `place`, and return the analysis. */
export async function analyseIn(place, request, signal) {
  const cancelled = new AbortController();
  const bar = make("progress", { "aria-label": "Progress" });
  const stage = make("span", { class: "hint" }, "starting");
  const cancel = button("Cancel", () => cancelled.abort());
  const widget = make("div", { class: "progress" }, bar, stage, cancel);
  // The button that started the job may be the one that is replaced here.
  const hadFocus = place.contains(document.activeElement);
  fill(place, widget);
  if (hadFocus) cancel.focus();

  function show({ fraction, stage: words }) {
    // With no value the bar sweeps, which suits a stage that cannot tell how far it is.
    if (fraction > 0) bar.value = fraction;
    else bar.removeAttribute("value");
    stage.textContent = fraction > 0 ? `${words}, ${Math.floor(fraction * 100)}%` : words;
  }

  try {
    return await analyse(request, AbortSignal.any([signal, cancelled.signal]), show);
  } finally {
    // The focus would otherwise fall to the top of the page along with the button.
    if (document.activeElement === cancel) place.closest("[tabindex]").focus();
    widget.remove();
  }
}

const POLL_S = 0.25;
const RETRY_MS = 1000;
const SERVICE_AWAY = [0, 502, 503, 504];

/**
 * Run a request, `{path, body}`, and return the analysis: the request with its `job` and `result`.
 * The job is cancelled if `signal` aborts or the page closes.
 */
async function analyse(request, signal, onProgress) {
  // Without the signal: a job that was accepted but whose id never came could not be cancelled.
  let job = await (await post(`${request.path}?mode=async`, request.body)).json();
  const path = `jobs/${job.id}`;
  const cancel = () => call(`${path}/cancel`, { method: "POST", keepalive: true });
  addEventListener("pagehide", cancel);
  try {
    while (job.finished_at === null) {
      job = await watch(path, signal, onProgress);
    }
  } catch (error) {
    if (signal.aborted) cancel().catch(console.warn);
    throw error;
  } finally {
    removeEventListener("pagehide", cancel);
  }
  return { ...request, job, result: await get(`${path}/result`, signal) };
}

/** A job outlives a restart of the service, so the page waits for the service to come back. */
async function watch(path, signal, onProgress) {
  for (;;) {
    try {
      const job = await get(`${path}?wait=${POLL_S}`, signal);
      onProgress(job.progress);
      return job;
    } catch (error) {
      if (!SERVICE_AWAY.includes(error.status)) throw error;
      onProgress({ fraction: 0, stage: "waiting for the service to come back" });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

export const exportPath = (analysis, query) =>
  `jobs/${analysis.job.id}/export?${new URLSearchParams(query)}`;

export async function exported(analysis, query, signal) {
  return (await call(exportPath(analysis, query), { signal })).blob();
}

const KEEP_FILE_MS = 60_000;

/** Return a button that saves the export, and tells of a failure below its own row. */
export function downloadButton(text, analysis, query, filename, attributes = {}) {
  let failure = null;

  async function save({ currentTarget: pressed }) {
    failure?.remove();
    pressed.ariaBusy = "true";
    try {
      const href = URL.createObjectURL(await exported(analysis, query));
      make("a", { href, download: filename }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
    } catch (error) {
      failure = problemNote(error);
      pressed.closest(".row").after(failure);
    } finally {
      pressed.ariaBusy = null;
    }
  }

  return button(text, save, attributes);
}
