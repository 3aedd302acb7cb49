// The panel in which clusters are named and saved, and a new file is scored.

import { fetched } from "../api.js";
import { markerOf } from "../colours.js";
import { askForFile } from "../datasets.js";
import { button, hint, input, make, row, table, tableRow } from "../dom.js";
import { downloadButton } from "../downloads.js";
import { saveModel, scoreFile, storeNames } from "../models.js";
import { change, state, transient } from "../state.js";
import { clusterName, counted, percent } from "../words.js";
import { fetchProblem, warningList } from "./messages.js";
import { statusIn } from "./status.js";

const MOST_NAMED = 100;

/**
 * The drift of the scored file, and what came of reading it.
 * @returns {[{value?: Drift, error?: import("../api.js").Problem}?, {value?: Dataset}?]}
 */
export const scoringAnswers = () =>
  state.scoring
    ? [
        fetched(`jobs/${state.scoring.drift}/result?wait=60`),
        fetched(`datasets/${state.scoring.dataset}`),
      ]
    : [];

/** @param {Shown} shown */
export const modelPanel = ({ run, result }) => [
  make("h3", {}, "Name the clusters"),
  make("ul", { class: "names" }, result.profiles.slice(0, MOST_NAMED).map(nameField)),
  statusIn("names"),
  unsavedNames(),
  make(
    "div",
    { id: "saving", class: "stack", tabindex: -1 },
    make("h3", {}, "Save them as a model"),
    state.model
      ? make(
          "p",
          { role: "status" },
          `Saved as ${state.model.name}, version ${state.model.version}. Names are saved as you change them.`,
        )
      : saveForm(run),
    statusIn("save"),
  ),
  state.model && [
    make("h3", {}, "Score a new file"),
    button(["Drop a file here, or ", make("u", {}, "choose one")], () => askForFile(scoreFile), {
      class: "drop small",
    }),
    statusIn("score"),
  ],
  scoring(),
];

/** This remains when the failure itself has given way to another action, or to a reload. */
function unsavedNames() {
  const live = () => ({
    hidden: state.unsavedNames.length === 0 || transient.fault?.place === "names",
  });
  return make(
    "div",
    { class: "problem", live },
    make("span", {}, "Some names have not been saved."),
    button("Save the names", () => storeNames([])),
  );
}

/** @param {Profile} profile */
function nameField({ cluster, summary }) {
  const store = () => storeNames([String(cluster)]);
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
  const [{ value: drift, error } = {}, upload] = scoringAnswers();
  if (!state.scoring) return null;
  if (error) return fetchProblem(error, "score");
  if (!drift) return make("progress", { "aria-label": "Comparing the rows" });
  const { file, job } = state.scoring;
  const rows = { job, source: file, place: /** @type {Place} */ ("scored-download") };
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
    warningList([...(upload?.value?.warnings ?? []), ...drift.warnings], { hasRemedies: false }),
    table("Shares of the rows", ["Cluster", "In the fit", "In this file"], shares),
    moved.length > 0 && table("Columns that have drifted", ["Column", "It now"], moved),
    row(
      downloadButton("scored workbook", "xlsx", rows),
      downloadButton("scored CSV", "csv", rows),
      downloadButton("scoring report", "html", rows),
    ),
    statusIn("scored-download"),
  );
}
