// Scoring a new file with a saved model.

import { fetched } from "../api.js";
import { markerOf } from "../colours.js";
import { askForFile } from "../datasets.js";
import { bind, button, byId, make, row, table, tableRow } from "../dom.js";
import { downloadButton } from "../downloads.js";
import { scoreFile } from "../models.js";
import { state, transient } from "../state.js";
import { clusterName, counted, percent } from "../words.js";
import { fetchProblem, warningList } from "./messages.js";
import { statusIn } from "./status.js";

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

export const scoringSection = () => [
  make("h3", {}, "Score a new file"),
  button(["Drop a file here, or ", make("u", {}, "choose one")], () => askForFile(scoreFile), {
    class: "drop small",
  }),
  readingOptions(),
  statusIn("score"),
  scoring(),
];

/** The data card's form again, for the file that is scored. */
function readingOptions() {
  const form = /** @type {HTMLFormElement} */ (byId("reading").cloneNode(true));
  form.id = "scored-reading";
  for (const control of /** @type {NodeListOf<HTMLInputElement>} */ (
    form.querySelectorAll("[name]")
  )) {
    bind(control, () => ({ value: transient.scoredReading[control.name] ?? "" }));
    control.addEventListener("input", () => {
      transient.scoredReading[control.name] = control.value;
    });
  }
  form.querySelector("button")?.replaceChildren("Score with these options");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (transient.scoredFile) scoreFile(transient.scoredFile);
    else askForFile(scoreFile);
  });
  const isSet = Object.values(transient.scoredReading).some(Boolean);
  const summary = make("summary", {}, "Change how the scored file is read");
  return make("details", { class: "more", ...(isSet && { open: "" }) }, summary, form);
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
