// The panel in which clusters are named and saved, and a new file is scored.

import { fetched, fetchFailedAgain } from "../api.js";
import { markerOf } from "../colours.js";
import { askForFile } from "../datasets.js";
import { button, hint, input, make, row, table, tableRow } from "../dom.js";
import { downloadButton } from "../downloads.js";
import { faultIn, problemNote, warningList } from "../messages.js";
import { saveModel, scoreFile, storeNames } from "../models.js";
import { change, state } from "../state.js";
import { clusterName, counted, percent } from "../words.js";
import { isWaitingIn, progressBar } from "./progress.js";

const MOST_NAMED = 100;

/** @returns {{value?: Drift, error?: import("../api.js").Problem} | null} */
export const currentDrift = () =>
  state.scoring && fetched(`jobs/${state.scoring.drift}/result?wait=60`);

/** @param {Shown} shown */
export const modelPanel = ({ run, result }) => [
  make("h3", {}, "Name the clusters"),
  make("ul", { class: "names" }, result.profiles.slice(0, MOST_NAMED).map(nameField)),
  make("h3", {}, "Save them as a model"),
  state.model
    ? make(
        "p",
        { role: "status" },
        `Saved as ${state.model.name}, version ${state.model.version}. Names are saved as you change them.`,
      )
    : saveForm(run),
  state.model && [
    make("h3", {}, "Score a new file"),
    button(["Drop a file here, or ", make("u", {}, "choose one")], () => askForFile(scoreFile), {
      class: "drop small",
    }),
  ],
  isWaitingIn("model") && progressBar(),
  faultIn("model"),
  scoring(),
];

/** @param {Profile} profile */
function nameField({ cluster, summary }) {
  const store = () => storeNames({ [cluster]: state.names[cluster] ?? "" });
  const attributes = {
    "aria-label": `Name of cluster ${cluster}`,
    placeholder: `Cluster ${cluster}`,
    maxlength: 200,
    change: store,
  };
  const field = input(
    attributes,
    () => state.names[cluster] ?? "",
    (name) => change({ names: { ...state.names, [cluster]: name } }),
  );
  return make("li", {}, markerOf(cluster), field, hint(summary));
}

/** @param {Run} run */
function saveForm(run) {
  const rule = {
    required: "",
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,99}",
    title: "Use letters, digits, dots, dashes and underscores, with no spaces.",
  };
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    saveModel(run);
  }
  return make(
    "form",
    { class: "row", submit },
    input(
      { ...rule, "aria-label": "Model name", placeholder: "segments" },
      () => state.modelName,
      (modelName) => change({ modelName }),
    ),
    make("button", { class: "primary" }, "Save model"),
    hint("A name that is in use gets a new version."),
  );
}

function scoring() {
  const { value: drift, error } = currentDrift() ?? {};
  if (!state.scoring) return null;
  if (error) return problemNote(error, "model", fetchFailedAgain);
  if (!drift) return make("progress", { "aria-label": "Comparing the rows" });
  const { file, job } = state.scoring;
  const shares = drift.clusters.map(({ cluster, fitted_share, share }) =>
    tableRow([
      make(
        "span",
        { class: "cluster" },
        markerOf(cluster),
        make("span", { live: () => ({ textContent: clusterName(cluster) }) }),
      ),
      percent(fitted_share),
      percent(share),
    ]),
  );
  const moved = drift.feature_drift
    .filter(({ drifted }) => drifted)
    .map(({ feature, change: words }) => tableRow([feature, words]));
  return make(
    "section",
    { class: "stack", "aria-label": "The scored file" },
    make("h3", {}, `${file}: ${counted(drift.n_samples, "row")}`),
    make("p", { class: drift.drifted ? "outdated" : "steady", role: "status" }, drift.summary),
    warningList(drift.warnings, { hasRemedies: false }),
    table("Shares of the rows", ["Cluster", "In the fit", "In this file"], shares),
    moved.length > 0 && table("Columns that have drifted", ["Column", "It now"], moved),
    row(
      downloadButton("scored workbook", job, "xlsx", file),
      downloadButton("scored CSV", job, "csv", file),
      downloadButton("scoring report", job, "html", file),
    ),
  );
}
