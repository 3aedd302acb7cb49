// Merging, splitting and moving rows. Each makes a version of the model, which Undo deletes.

import { call, fetched, prefetch, send } from "./api.js";
import { attempt } from "./attempt.js";
import { startClustering } from "./clustering.js";
import { NOISE } from "./colours.js";
import { announce } from "./dom.js";
import { start, stopWaiting } from "./jobs.js";
import { refreshModels, sendNames, storeNames } from "./models.js";
import { partsFor } from "./request.js";
import { modelPath, resultPath } from "./results.js";
import { change, state } from "./state.js";
import { clusterName, givenName } from "./words.js";

const OF_THE_ROWS = ["dataset", "prepare", "exclude", "types", "column_weights", "metric"];
const OF_OTHER_COLUMNS = ["labels_true", "group_by", "describe"];
const CLEARED = { cluster: null, selected: [], moves: {}, names: {}, scoring: null };

let isEditing = false;

/** @param {Run} run @param {Fields} body */
export function edit(run, body) {
  const { model } = state;
  // A double click is one edit.
  if (!model || isEditing) return;
  attempt("edit", async () => {
    isEditing = true;
    try {
      await sendNames();
      /** @type {Model} */
      const edited = await send("POST", modelPath(model, "/edit"), body);
      await prefetch(modelPath(edited), async () => edited);
      if (state.run?.job !== run.job) return;
      show({ ...run, edited: null }, { name: edited.name, version: edited.version });
      relabel();
    } finally {
      isEditing = false;
    }
  });
}

/** Have the rows labelled by the version on show. */
export function relabel() {
  const { model, run } = state;
  if (!model || !run) return;
  const body = { dataset: run.asked.dataset };
  start({ purpose: "relabel", place: "edit", path: modelPath(model, "/predict"), body });
}

/** @param {Pending} pending */
export function showRelabelled({ job }) {
  change({ pending: null, run: state.run && { ...state.run, edited: job } });
}

/** @param {Run} run @param {ModelReference} model */
function show(run, model) {
  const undo = [...state.undo, { run: state.run, model: state.model }];
  change({ ...CLEARED, pending: null, run, model, undo });
  announce("The clusters have changed.");
}

/** Every row's label is given as known, so that only these move. @param {Shown} shown @param {import("./rows.js").Rows} rows */
export function moveRows({ run, first }, rows) {
  const used = rows.columns.filter(({ name }) =>
    first.preparation.some((each) => each.used && each.column === name),
  );
  /** Rows that the model cannot tell apart move together. @param {number} row */
  const cellsOf = (row) =>
    JSON.stringify(used.length > 0 ? used.map(({ values }) => values[row]) : row);
  const moves = new Map(Object.entries(state.moves).map(([row, to]) => [cellsOf(Number(row)), to]));
  const clusters = rows.clusters.map((cluster, row) => moves.get(cellsOf(row)) ?? cluster);
  const known = clusters.map((each) => (each === null || each === NOISE ? null : labelOf(each)));
  const kept = Object.entries(run.body).filter(([field]) =>
    [...OF_THE_ROWS, ...OF_OTHER_COLUMNS].includes(field),
  );
  const body = {
    ...Object.fromEntries(kept),
    method: "auto",
    n_clusters: new Set(known.filter(Boolean)).size,
    known_labels: known,
    include: partsFor(run.body),
    save_as: state.model?.name,
  };
  startClustering({ purpose: "move", place: "move", path: "cluster", body });
}

/** Two clusters may have one name. @param {Cell} cluster */
const labelOf = (cluster) => `${cluster}: ${clusterName(cluster)}`.slice(0, 200);

/** The labels have become the clusters' names, and give way to the user's own. @param {Pending} pending */
export function showMoved({ job, body: { save_as: _name, ...body } }) {
  /** @type {Result} */
  const { model, cluster_names: labels = {} } = fetched(resultPath(job)).value;
  if (!state.run || !model) return;
  const names = Object.entries(labels).map(([number, label]) => [
    number,
    givenName(label.split(":")[0]),
  ]);
  show({ ...state.run, job, body, edited: undefined }, model);
  change({ names: Object.fromEntries(names) });
  storeNames();
}

export function undo() {
  const { model, undo: earlier } = state;
  if (!model || earlier.length === 0 || isEditing) return;
  attempt("edit", async () => {
    isEditing = true;
    await call(modelPath(model), { method: "DELETE" }).finally(() => (isEditing = false));
    stopWaiting();
    change({ ...CLEARED, ...earlier.at(-1), undo: earlier.slice(0, -1) });
    refreshModels();
  });
}
