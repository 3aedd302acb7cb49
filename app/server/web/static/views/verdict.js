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

/** @param {Shown} shown */
export function drawVerdict({ run, result, first }) {
  const hasUnsavedNames = !state.model && Object.values(state.names).some(Boolean);
  // On a narrow screen the result is below the settings, where a new one would go unseen.
  if (hasChanged(drawVerdict, [run.first])) requestAnimationFrame(bringIntoView);
  byId("result").classList.toggle("stale", isStale());
  const rows = {
    job: run.edited ?? run.job,
    source: run.choices.source?.name ?? "",
    place: /** @type {Place} */ ("download"),
  };
  redraw(byId("verdict"), [result, run.edited, isStale(), hasUnsavedNames], () => [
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
      inWords(result),
      run.edited !== null &&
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

function bringIntoView() {
  if (byId("verdict").getBoundingClientRect().top > innerHeight / 2)
    byId("verdict").scrollIntoView();
}

/** @param {Result} result */
function inWords({ verdict, n_clusters, method }) {
  const { headline, sentences } = verdict ?? {
    headline: counted(n_clusters, "cluster"),
    sentences: [],
  };
  const how = `Method: ${METHODS[method].name}.`;
  return make("div", {}, make("h2", {}, headline), make("p", {}, [...sentences, how].join(" ")));
}

/** @param {Shown} shown */
function levels({ run, first }) {
  if (!first.levels?.length) return null;
  const all = [null, ...first.levels].sort(
    (a, b) => (a ?? first).n_clusters - (b ?? first).n_clusters,
  );
  const buttons = all.map((level) => {
    const isShown = run.level === (level?.n_clusters ?? 0);
    const { k_min: fewest = 1, k_max: most = Number.POSITIVE_INFINITY } = run.asked;
    const isOutside =
      level && (level.n_clusters < Number(fewest) || level.n_clusters > Number(most));
    const words = level
      ? `${level.n_clusters}${isOutside ? ", outside your range" : ""}`
      : `${first.n_clusters}, the best`;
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
