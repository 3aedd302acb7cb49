// What the clustering comes to, and the other levels that it could be seen at.

import { chooseLevel, findClusters } from "../clustering.js";
import { button, byId, hasChanged, hint, make, redraw, row } from "../dom.js";
import { downloadButton } from "../downloads.js";
import { METHODS } from "../methods.js";
import { isStale } from "../request.js";
import { state } from "../state.js";
import { counted } from "../words.js";
import { warningList } from "./messages.js";
import { statusIn } from "./status.js";

const STRUCTURES = {
  clear: "They are clearly separate.",
  weak: "They overlap, so treat a row near a border with care.",
  none: "The rows form one mass, and any clusters shown only cut it into parts.",
};

/** @param {Shown} shown */
export function drawVerdict({ run, result, first }) {
  const hasUnsavedNames = !state.model && Object.values(state.names).some(Boolean);
  // On a narrow screen the result is below the settings, where a new one would go unseen.
  const isOffScreen = byId("verdict").getBoundingClientRect().top > innerHeight;
  if (hasChanged(drawVerdict, [run.first]) && isOffScreen) byId("verdict").scrollIntoView();
  byId("result").classList.toggle("stale", isStale());
  const rows = {
    job: run.job,
    source: run.choices.source?.name ?? "",
    place: /** @type {Place} */ ("download"),
  };
  redraw(byId("verdict"), [result, isStale(), hasUnsavedNames], () => [
    isStale() &&
      make(
        "div",
        { class: "outdated", role: "status" },
        make("span", {}, "These clusters are from other settings than those now set."),
        button("Update", () => findClusters("update")),
      ),
    statusIn("update"),
    make(
      "div",
      { class: "headline" },
      make("div", {}, make("h2", {}, headline(result)), make("p", {}, sentences(result).join(" "))),
      row(
        downloadButton("Workbook", "xlsx", rows),
        downloadButton("CSV", "csv", rows),
        downloadButton("Report", "html", rows),
      ),
    ),
    statusIn("download"),
    hasUnsavedNames &&
      hint("Save the model, in the tab Model, to have your names in the downloads."),
    levels({ run, result, first }),
    statusIn("levels"),
    warningList(result.warnings),
  ]);
}

/** @param {Result} result */
function headline({ structure, n_clusters, n_samples }) {
  if (structure === "none") return `No separate clusters in ${counted(n_samples, "row")}`;
  return `${counted(n_clusters, "cluster")} in ${counted(n_samples, "row")}`;
}

/** @param {Result} result */
function sentences({ structure, method, candidates, scores, n_noise }) {
  const { silhouette, adjusted_rand_index: agreement } = scores;
  return [
    structure && STRUCTURES[structure],
    n_noise && `In no cluster: ${counted(n_noise, "row")}.`,
    `Method: ${METHODS[candidates?.[0]?.method ?? method].name}.`,
    typeof silhouette === "number" && `Silhouette ${silhouette.toFixed(2)}.`,
    typeof agreement === "number" &&
      `Agreement with the known classes ${agreement.toFixed(2)}, where 0 is chance and 1 is perfect.`,
  ].filter(Boolean);
}

/** @param {Shown} shown */
function levels({ run, result, first }) {
  if (!first.levels?.length) return null;
  const all = [null, ...first.levels].sort(
    (a, b) => (a ?? first).n_clusters - (b ?? first).n_clusters,
  );
  const buttons = all.map((level) => {
    const isShown = level
      ? run.body.method === level.method && result.n_clusters === level.n_clusters
      : run.body.method === run.asked.method;
    const words = level ? String(level.n_clusters) : `${first.n_clusters}, the best`;
    return button(words, () => isShown || chooseLevel(run, level), {
      "aria-pressed": String(isShown),
    });
  });
  return make(
    "div",
    { class: "row", role: "group", "aria-label": "Levels" },
    make("span", { class: "hint" }, "Coarser or finer clusters:"),
    buttons,
  );
}
