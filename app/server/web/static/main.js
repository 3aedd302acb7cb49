// Starts the page, and draws every view whenever the state changes or an answer arrives.

import { showClustering, showLevel } from "./clustering.js";
import { currentDataset } from "./datasets.js";
import { byId, keepingFocus, make, redraw, updateLiveProperties } from "./dom.js";
import { showMoved, showRelabelled } from "./edits.js";
import { followPending } from "./jobs.js";
import { refreshModels, showComparison, showSaved, showScoring, storeNames } from "./models.js";
import { shownClustering } from "./results.js";
import { rowsOf } from "./rows.js";
import { drawWith, state } from "./state.js";
import { drawColumns, listenToColumnFilter } from "./views/columns.js";
import { drawData, listenToReadingOptions } from "./views/data.js";
import { drawMap } from "./views/map.js";
import { drawMapTools } from "./views/map-tools.js";
import { fetchProblem } from "./views/messages.js";
import { drawSavedModels } from "./views/saved.js";
import { drawSettings, listenToSettings } from "./views/settings.js";
import { drawStart, listenForFiles } from "./views/start.js";
import { drawStatuses } from "./views/status.js";
import { drawTabs } from "./views/tabs.js";
import { drawVerdict } from "./views/verdict.js";

function draw() {
  const { shown, error } = shownClustering();
  drawStart();
  drawSavedModels();
  drawData();
  drawSettings();
  drawColumns(shown);
  byId("result").hidden = !shown;
  byId("awaited").hidden = Boolean(shown) || !currentDataset().value;
  redraw(byId("awaited"), [error, state.run], () => {
    if (error) return fetchProblem(error);
    if (state.run) return make("progress", { "aria-label": "Fetching the result" });
    return [
      make("strong", {}, "Your clusters will appear here"),
      make(
        "p",
        {},
        "Press Find clusters. Covey prepares each column, and then tells you what it did.",
      ),
    ];
  });
  if (shown) {
    const { rows, error: ofRows } = rowsOf(shown.run);
    drawVerdict(shown);
    drawMapTools(shown, rows, ofRows);
    if (rows) drawMap(rows);
    drawTabs(shown, rows);
  }
  drawStatuses();
  updateLiveProperties();
  followPending(showOutcome);
}

/** @param {Pending} pending */
function showOutcome(pending) {
  if (pending.purpose === "cluster") showClustering(pending);
  else if (pending.purpose === "score") showScoring(pending);
  else if (pending.purpose === "level") showLevel(pending);
  else if (pending.purpose === "compare") showComparison(pending);
  else if (pending.purpose === "relabel") showRelabelled(pending);
  else if (pending.purpose === "move") showMoved(pending);
  else showSaved(pending);
}

listenForFiles();
listenToReadingOptions();
listenToSettings();
listenToColumnFilter();
drawWith(() => keepingFocus(draw));
// Names that were typed just before a reload have yet to be sent.
storeNames();
for (const type of ["focus", "popstate"]) addEventListener(type, refreshModels);
