// Asking for a clustering, and putting it on show.

import { currentDataset, read } from "./datasets.js";
import { announce, byId } from "./dom.js";
import { currentTask, start, stopWaiting } from "./jobs.js";
import { clusterRequest, hasUnappliedReading, levelRequest } from "./request.js";
import { pushState, RESULT_DEFAULTS, state } from "./state.js";

/** @param {Task} task */
export function startClustering(task) {
  const current = currentTask();
  // A double click is one request.
  const isRepeat =
    current?.place === task.place && JSON.stringify(current.body) === JSON.stringify(task.body);
  if (!isRepeat || state.pending?.isCancelling) start(task);
}

/** @param {Place} place */
export async function findClusters(place) {
  // Buttons outside the form come here too.
  if (!(/** @type {HTMLFormElement} */ (byId("settings")).reportValidity())) return;
  if (hasUnappliedReading()) await read();
  if (hasUnappliedReading()) return;
  const { source, settings, excluded, types, weights } = state;
  const choices = { source, reading: source?.reading ?? {}, settings, excluded, types, weights };
  startClustering({ purpose: "cluster", place, path: "cluster", body: clusterRequest(), choices });
}

/** With no level, go back to the clustering that was found first. @param {Run} run @param {Level | null} level */
export function chooseLevel(run, level) {
  const count = level?.n_clusters ?? 0;
  if (level && !run.left[count]) {
    const body = levelRequest(run, level);
    return startClustering({
      purpose: "level",
      level: count,
      place: "levels",
      path: "cluster",
      body,
    });
  }
  stopWaiting();
  const { job, body, edited, ...own } = run.left[count];
  show({ ...leaving(run), job, body, edited, level: count }, own);
}

/** A level keeps its names, its model and its edits. @param {Run} run @returns {Run} */
function leaving(run) {
  const [{ job, body, edited }, { model, names, undo }] = [run, state];
  return { ...run, left: { ...run.left, [run.level]: { job, body, edited, model, names, undo } } };
}

/** @param {Pending & {purpose: "cluster"}} pending */
export function showClustering({ job, body, choices }) {
  const isSameTable = state.run?.asked.dataset === body.dataset;
  show(
    { choices, asked: body, first: job, job, body, level: 0, left: {} },
    isSameTable ? {} : viewOfNewTable(),
  );
}

/** @param {Pending & {purpose: "level"}} pending */
export function showLevel({ job, body, level }) {
  if (state.run) show({ ...leaving(state.run), job, body, edited: undefined, level });
}

/** @param {Run} run @param {Partial<State>} [view] */
function show(run, view) {
  pushState({ ...RESULT_DEFAULTS, ...view, pending: null, run });
  announce("The clusters are ready.");
}

/** A file that was read again may have other columns and rows. @returns {Partial<State>} */
function viewOfNewTable() {
  const types = new Map(currentDataset().value?.columns.map(({ name, type }) => [name, type]));
  /** @param {string | null} name */
  const kept = (name) => (name !== null && types.has(name) ? name : null);
  const hasAxes = state.axes?.every((name) => name === "" || types.get(name) === "number");
  return {
    searchIn: kept(state.searchIn),
    colour: kept(state.colour),
    axes: hasAxes ? state.axes : null,
    sort: null,
    row: null,
  };
}
