// The page's course: choose a source, read it, cluster it, show the result.

import { forgetReadingOptions, readSource } from "./data.js";
import { byId, fill, isCancel, make } from "./dom.js";
import { analyseIn } from "./jobs.js";
import { cancelPictureJobs, removeResult, showResult } from "./result.js";
import { clearProblem, clusterRequest, showProblem, showSettings, suggestK } from "./settings.js";
import { offerSources } from "./sources.js";

let source = null;
let step = new AbortController();

/** Stop the reading or clustering under way, so that a slow answer cannot replace a later one. */
function nextStep() {
  step.abort();
  step = new AbortController();
  return step.signal;
}

function setSource(chosen) {
  source = chosen;
  removeResult();
  forgetReadingOptions();
  byId("start").hidden = source !== null;
  byId("workspace").hidden = byId("other-data").hidden = source === null;
  byId(source ? "data-summary" : "start-title").focus();
}

async function read() {
  removeResult();
  fill(byId("clustering-status"));
  byId("settings").hidden = true;
  const dataset = await readSource(source, nextStep());
  if (!dataset) return;
  showSettings(dataset);
  byId("settings").hidden = false;
}

async function cluster() {
  const signal = nextStep();
  const status = byId("clustering-status");
  clearProblem();
  cancelPictureJobs();
  try {
    const clustering = await analyseIn(status, clusterRequest(), signal);
    suggestK(clustering.result.n_clusters);
    showResult(clustering, source.name);
  } catch (error) {
    if (signal.aborted) return;
    if (isCancel(error)) fill(status, make("p", { class: "hint", role: "status" }, "Cancelled."));
    else showProblem(error);
  }
}

function noteChange({ target }) {
  const status = byId("clustering-status");
  const isRunning = status.querySelector(".progress");
  if (byId("result").hidden || isRunning || target === byId("column-filter")) return;
  fill(status, make("p", { class: "hint" }, "The clusters shown are from earlier settings."));
}

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

offerSources((chosen) => {
  setSource(chosen);
  read();
});
onSubmit("reading", read);
onSubmit("settings", cluster);
byId("settings").addEventListener("input", noteChange);
byId("other-data").addEventListener("click", () => {
  nextStep();
  setSource(null);
});
